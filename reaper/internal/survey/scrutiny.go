package survey

import (
	"context"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/model"
)

// Scrutinize gives a session every reason that holds it. A survey spares itself the
// screen of one that is held already, and takes reaper for the work of one that runs it.
func (v *Survey) Scrutinize(ctx context.Context, s *model.Live) {
	w, old := v.Machine.w, *s
	if v.Holding(w.Processes.Self()) == s {
		old.Command = w.Processes.Self()
	} else if s.Pane == nil || s.OnlyWaiting() || s.Skips.Has(agent.Suspended) {
		return
	}
	fresh, look, err := Reexamine(ctx, w, &old)
	if err != nil {
		return // the survey's reasons stand
	}
	if fresh.IsCaller() {
		s.Skips = fresh.Skips.Without(agent.FirstSight, agent.CPU)
	} else if s.Pane != nil {
		s.Skips.Merge(s.View(look).Objections())
	}
}

// Holding returns the nearest session from which a process descends, or nil.
func (v *Survey) Holding(pid int) *model.Live {
	for _, ancestor := range v.Machine.Table.Ancestors(pid) {
		if found := v.Where(func(s *model.Live) bool { return s.Process == ancestor.ID }); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}
