package survey

import (
	"slices"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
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

// spenders are processes, each of which uses so much CPU in every minute.
type spenders struct {
	world.Processes
	rates   map[int]proctree.Usage
	minutes time.Duration
}

func (s *spenders) Usage(id proctree.ID) (proctree.Usage, error) {
	return proctree.Usage{CPU: s.rates[id.PID].CPU * s.minutes, Reaped: s.rates[id.PID].Reaped * s.minutes}, nil
}

func TestAStatusLineExcusesNoBusyServer(t *testing.T) {
	const root, server, drawing, busy = 1, 2, 3, 30 * time.Second
	for name, test := range map[string]struct {
		rates  map[int]proctree.Usage
		lapses bool
	}{
		"status lines that have ended": {map[int]proctree.Usage{root: {CPU: busy, Reaped: busy}}, true},
		"one that is running":          {map[int]proctree.Usage{drawing: {CPU: busy}}, true},
		"a server at work":             {map[int]proctree.Usage{server: {CPU: busy}}, false},
	} {
		processes, now, s := &spenders{rates: test.rates}, time.Now(), &model.Live{Tree: make([]proctree.Detail, drawing)}
		m := &Machine{w: &world.World{Processes: processes}, roles: map[int]role{root: {Role: agent.Interactive}}}
		for i := range s.Tree {
			s.Tree[i].PID, s.Tree[i].Parent = i+1, min(i, root)
		}
		s.Process, s.Servers, s.Restless = s.Tree[root-1].ID, []proctree.ID{s.Tree[server-1].ID}, true
		for processes.minutes = range 2 {
			s.Skips, s.Tree[drawing-1].Started = nil, now
			judgeCPU(s, m.measure(s, now), 2*time.Second, time.Minute)
			now = now.Add(time.Minute)
		}
		if !s.Skips.Has(agent.CPU) || slices.Contains(s.Lapsing(), agent.CPU) != test.lapses {
			t.Errorf("%s: got %v, of which %v lapse", name, s.Skips, s.Lapsing())
		}
	}
}
