package units

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 1, 9, 30, 0, 0, time.FixedZone("east", 2*60*60))
	for text, want := range map[string]string{
		"12h": "2026-02-28 21:30:00", "2 days ago": "2026-02-27 09:30:00",
		"Today": "2026-03-01 00:00:00", "yesterday": "2026-02-28 00:00:00",
		"8:15": "2026-03-01 08:15:00", "22:00": "2026-02-28 22:00:00",
		"2026-01-02": "2026-01-02 00:00:00", " 2026-01-02  03:04 ": "2026-01-02 03:04:00",
		"2026-01-02T03:04:05.5Z": "2026-01-02 05:04:05",
		"01/02/2026":             "", "25:00": "", "": "",
	} {
		at, err := ParseSince(text, now)
		if got := at.In(now.Location()).Format(time.DateTime); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q gave %s, %v; want %q", text, got, err, want)
		}
	}
}
