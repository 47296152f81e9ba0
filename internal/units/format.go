// Package units reads and writes sizes and lengths of time as people do.
package units

import (
	"fmt"
	"strings"
	"time"
)

const (
	mib = 1 << 20
	gib = 1 << 30
	day = 24 * time.Hour
)

// Size gives bytes as "480 MiB" or "1.8 GiB".
func Size(bytes int64) string {
	if max(bytes, -bytes) >= gib {
		return fmt.Sprintf("%.1f GiB", float64(bytes)/gib)
	}
	return fmt.Sprintf("%.0f MiB", float64(bytes)/mib)
}

// Share gives a part of a whole as "1.8 of 16.0 GiB" or "480 MiB of 16.0 GiB".
func Share(part, whole int64) string {
	partText, wholeText := Size(part), Size(whole)
	_, unit, _ := strings.Cut(wholeText, " ")
	return strings.TrimSuffix(partText, " "+unit) + " of " + wholeText
}

// Age gives a length of time, rounded down, as "45s", "4m", "6h30m" or "3d".
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 10*time.Hour && d%time.Hour >= time.Minute:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// Count gives "1 session" or "3 sessions".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
