package survey

import (
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
)

func TestGrowthIsPointedOutOnlyIfItKeepsOnWhileIdle(t *testing.T) {
	// Each number is a survey's reading in MiB, and a negative one follows a turn.
	for name, test := range map[string]struct {
		readings []int64
		want     int64
	}{
		"a leak":                    {[]int64{200, 240, 280, 320}, 120},
		"a leak between sweeps":     {[]int64{200, 260, 230, 300, 270, 340, 310}, 110},
		"a little":                  {[]int64{200, 210, 220, 230, 240}, 0},
		"one jump":                  {[]int64{200, 900, 901, 902}, 0},
		"a start that has levelled": {[]int64{200, 300, 400, 500, 500, 500, 500, 500}, 0},
		"given back":                {[]int64{200, 300, 400, 500, 210}, 0},
		"in use":                    {[]int64{200, 300, -400, 500, 600}, 0},
		"from its lowest":           {[]int64{900, 200, 250, 300, 350}, 150},
	} {
		var s *model.Live
		var sighting shelf.Sighting
		now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
		active := now
		for _, mebibytes := range test.readings {
			if now = now.Add(time.Minute); mebibytes < 0 {
				active, mebibytes = now.Add(-time.Second), -mebibytes
			}
			s = &model.Live{Sighting: sighting}
			s.Memory, s.LastActive = mebibytes<<20, active
			noteGrowth(s, now)
			sighting = s.Sighting
		}
		if s.Grown != test.want<<20 {
			t.Errorf("%s: %d MiB, want %d", name, s.Grown>>20, test.want)
		}
	}
}
