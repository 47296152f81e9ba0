package units

import (
	"fmt"
	"strings"
	"time"
)

// ParseSince reads a moment in the past: a duration ago, "today", "yesterday", the last
// time that the clock said 22:00, or a date with or without a time, in now's zone.
func ParseSince(s string, now time.Time) (time.Time, error) {
	year, month, today := now.Date()
	text := normalize(s)
	switch text {
	case "today":
		return time.Date(year, month, today, 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(year, month, today-1, 0, 0, 0, 0, now.Location()), nil
	}
	if ago, err := ParseDuration(strings.TrimSuffix(text, " ago")); err == nil {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, text); err == nil {
			at := time.Date(year, month, today, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return at, nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(text), now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time; write it like 12h, 22:00, yesterday or "2026-03-01 09:30"`, s)
}
