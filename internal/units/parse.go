package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	number = `(\d+(?:\.\d*)?|\.\d+)`

	// maxDuration leaves room to add durations without overflow.
	maxDuration = 100 * 365 * day
	// minBareSize is the least number that is taken for bytes without a unit.
	// Whoever writes 6 or 4096 has another unit in mind.
	minBareSize = humanize.MiByte
)

var (
	bareNumber   = regexp.MustCompile(`^` + number + `$`)
	durationTerm = regexp.MustCompile(`^` + number + `\s*(\pL+)\s*`)
	sizeTerm     = regexp.MustCompile(`^` + number + `\s*([a-z]*)$`)
)

var durationUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day,
	"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
}

// ParseDuration reads 90s, 30m, 6h, 2d, 1h30m or "2 hours". A bare number is hours.
func ParseDuration(s string) (time.Duration, error) {
	rest := normalize(s)
	if bareNumber.MatchString(rest) {
		rest += "h"
	}
	var total time.Duration
	for {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil || durationUnits[term[2]] == 0 {
			return 0, fmt.Errorf("%q is not a duration; write it like 90s, 30m, 6h or 2d", s)
		}
		count, err := strconv.ParseFloat(term[1], 64)
		length := math.Round(count * float64(durationUnits[term[2]]))
		if err != nil || length > float64(maxDuration-total) {
			return 0, fmt.Errorf("%q is too long; the most is %s", s, ExactDuration(maxDuration))
		}
		total += time.Duration(length)
		if rest = rest[len(term[0]):]; rest == "" {
			return total, nil
		}
	}
}

var capitalM = regexp.MustCompile(`^\s*` + number + `\s*M\s*$`)

// DoubtDuration returns a warning for a duration that may have been meant as months, or "".
func DoubtDuration(s string) string {
	if !capitalM.MatchString(s) {
		return ""
	}
	return fmt.Sprintf(`%q is taken as minutes; a month is "30d"`, s)
}

// ExactDuration writes d exactly, in the largest units that fit.
func ExactDuration(d time.Duration) string {
	var b strings.Builder
	for _, name := range []string{"d", "h", "m", "s", "ms", "us", "ns"} {
		if unit := durationUnits[name]; d >= unit {
			fmt.Fprintf(&b, "%d%s", d/unit, name)
			d %= unit
		}
	}
	if b.Len() == 0 {
		return "0s"
	}
	return b.String()
}

// ParseSize reads 6GiB, "512 MB" or 1.5g as bytes. GB is 10⁹ bytes; G alone is
// GiB, as it is in the systemd and Docker limits that these sizes sit beside.
func ParseSize(s string) (int64, error) {
	term := sizeTerm.FindStringSubmatch(normalize(s))
	if term == nil {
		return 0, notSize(s)
	}
	count, unit := term[1], term[2]
	if len(unit) == 1 && unit != "b" {
		unit += "i"
	}
	size, err := humanize.ParseBytes(count + unit)
	switch {
	case err != nil || size > math.MaxInt64:
		return 0, notSize(s)
	case unit == "" && size < minBareSize && strings.Trim(count, "0.") != "":
		return 0, fmt.Errorf("%q has no unit; write %sMiB or %[2]sGiB", s, count)
	}
	return int64(size), nil
}

func notSize(s string) error {
	return fmt.Errorf("%q is not a size; write it like 512MiB, 1.5GiB or 6GB", s)
}

// ExactSize writes size exactly, in the largest unit that divides it.
func ExactSize(size int64) string {
	for _, unit := range []struct {
		name  string
		bytes int64
	}{
		{"GiB", humanize.GiByte},
		{"GB", humanize.GByte},
		{"MiB", humanize.MiByte},
		{"MB", humanize.MByte},
		{"KiB", humanize.KiByte},
	} {
		if size%unit.bytes == 0 {
			return fmt.Sprintf("%d%s", size/unit.bytes, unit.name)
		}
	}
	return fmt.Sprintf("%dB", size)
}

// normalize folds case, and makes every run of spaces of any kind one plain space.
func normalize(s string) string {
	return strings.ToLower(strings.Join(strings.Fields(s), " "))
}
