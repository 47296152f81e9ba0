package survey

import (
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
)

// statusLineLife is longer than any status line takes to draw.
const statusLineLife = time.Minute

// measure reads what a session's tree holds, and returns the CPU time that it has used.
func (m *Machine) measure(s *model.Live, now time.Time) shelf.Sample {
	sample, root := shelf.Sample{At: now}, s.Process.PID
	s.Memory = 0
	for _, p := range s.Tree {
		used, err := m.w.Processes.Usage(p.ID)
		if err != nil {
			continue // one that has just gone costs nothing
		}
		s.Memory, sample.CPU = s.Memory+used.Memory, sample.CPU+used.CPU
		switch isAgent := p.PID == root || p.Parent == root && m.roles[p.PID] == m.roles[root]; {
		case s.Restless && (isAgent || now.Sub(p.Started) < statusLineLife && !slices.Contains(s.Servers, p.ID)):
			// It cannot be told from the status line, which is the agent's own burn.
		case isAgent:
			sample.Children += used.Reaped
		default:
			sample.Children += used.CPU
		}
	}
	return sample
}

// sessionLimit is pressure.session_limit for a session in group, or 0. A share is of
// the lowest cap on that group or, with none, of the machine's memory.
func sessionLimit(w *world.World, group pressure.Group) int64 {
	line := w.Settings.Pressure.SessionLimit
	if line.Share == 0 {
		return line.Bytes
	}
	whole := w.Memory.Installed()
	scopes, _ := w.Meter.Read([]pressure.Group{group}, 0) // a cap that cannot be read lowers nothing
	for _, scope := range scopes {
		if scope.Kind == pressure.Cgroup && scope.Holds(group) {
			whole = min(whole, scope.Limit)
		}
	}
	return int64(line.Share * float64(whole))
}

// A session has kept growing once it has gained leastGrowth, in fewestRises steps of
// leastRise or more, the last of them in the latter half of that time.
const (
	leastGrowth = 100 << 20
	leastRise   = 4 << 20
	fewestRises = 3
)

// noteGrowth follows a session's memory for as long as it does nothing.
func noteGrowth(s *model.Live, now time.Time) {
	g := &s.Growth
	working := s.Skips.Has(agent.Busy) || s.Skips.Has(agent.Background)
	switch {
	case working || !s.LastActive.Before(g.Since) || now.Before(g.Since) || s.Memory < g.From:
		*g = shelf.Growth{Since: now, From: s.Memory, Peak: s.Memory}
	case s.Memory >= g.Peak+leastRise:
		g.Rises, g.Peak, g.PeakAt = g.Rises+1, s.Memory, now
	}
	if gain := s.Memory - g.From; gain >= leastGrowth && g.Rises >= fewestRises && now.Sub(g.PeakAt) <= g.PeakAt.Sub(g.Since) {
		s.Grown = gain
	}
}
