package units

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/reaper/reaper/internal/seeded"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "6": 6 * time.Hour, "0.5": 30 * time.Minute, ".25": 15 * time.Minute,
		"90s": 90 * time.Second, "2d": 48 * time.Hour, "1h30m": 90 * time.Minute, "1.1s": 1100 * time.Millisecond,
		"50ms": 50 * time.Millisecond, "1 H 30 min": 90 * time.Minute, "2\u00a0days": 48 * time.Hour,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "h", "-1h", "1h30", "1,5h", "1e3", "nan", "inf", "6 months", "off", "99999999d", "36500d1h"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q gives %v, want an error", text, got)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "6GiB": 6 << 30, "6gib": 6 << 30, "6G": 6 << 30, "6Gi": 6 << 30, "6 GB": 6e9,
		"1.5\u00a0GiB": 3 << 29, "512m": 512 << 20, "1B": 1, "1073741824": 1 << 30,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "GiB", "6", "0.3", "4096", "-1G", "1,5GiB", "1,024 MB", "6 gigs", "9EiB", "30%"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q gives %v, want an error", text, got)
		}
	}
}

func TestUnitsSurviveBeingWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Range(0, int64(maxDuration)).Draw(t, "duration"))
		if got, err := ParseDuration(ExactDuration(d)); got != d || err != nil {
			t.Errorf("%q gives %v, %v", ExactDuration(d), got, err)
		}
		size := rapid.Int64Min(0).Draw(t, "size")
		if got, err := ParseSize(ExactSize(size)); got != size || err != nil {
			t.Errorf("%q gives %v, %v", ExactSize(size), got, err)
		}
	})
}
