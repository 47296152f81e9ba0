package orphans

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
)

// parallelEndings lets hundreds of servers that ignore SIGTERM go within seconds.
const parallelEndings = 64

// Ending is what came of ending one orphan.
type Ending struct {
	model.Orphan
	Err error
}

// Overdue returns the orphans whose grace was over at a survey's time.
func Overdue(orphans []model.Orphan, at time.Time) []model.Orphan {
	return where(orphans, func(o model.Orphan) bool { return !o.Due.IsZero() && !o.Due.After(at) })
}

// Sweep is the daemon's ending of overdue orphans. As with a park, the record must
// be on disk first, and "reaper auto off" is asked at the last moment.
func Sweep(ctx context.Context, w *world.World, overdue []model.Orphan) []Ending {
	if len(overdue) == 0 {
		return nil
	}
	recorded := map[proctree.ID]bool{}
	for _, f := range w.Store.Snapshot().Families {
		for _, helper := range f.Helpers {
			recorded[helper] = true
		}
	}
	if w.Store.Paused() {
		return nil
	}
	return end(ctx, w, where(overdue, func(o model.Orphan) bool { return recorded[o.Process.ID] }), "")
}

// End ends the orphans that have these pids. If one of them is no orphan, it ends none.
func End(ctx context.Context, w *world.World, pids []int) ([]Ending, error) {
	orphans, err := List(ctx, w)
	if err != nil {
		return nil, err
	}
	for _, pid := range pids {
		if !slices.ContainsFunc(orphans, func(o model.Orphan) bool { return o.PID == pid }) {
			return nil, fmt.Errorf(`%d is not an orphan, so nothing was ended; "reaper orphans" lists them`, pid)
		}
	}
	return end(ctx, w, where(orphans, func(o model.Orphan) bool { return slices.Contains(pids, o.PID) }), shelf.Manual), nil
}

func end(ctx context.Context, w *world.World, orphans []model.Orphan, trigger shelf.Trigger) []Ending {
	endings := make([]Ending, len(orphans))
	for i, o := range orphans {
		endings[i].Orphan = o
	}
	world.InParallel(endings, parallelEndings, func(e *Ending) {
		if e.Err = ctx.Err(); e.Err != nil {
			return
		}
		// One that has gone already went with another link of its chain.
		if err := w.End(context.WithoutCancel(ctx), e.Process.ID); !errors.Is(err, proctree.ErrGone) {
			e.Err = err
		}
	})
	// One at a time, since writers of the log wait for each other.
	for _, e := range endings {
		if e.Err == nil {
			w.Note(shelf.Event{
				Kind: shelf.EventOrphan, ID: e.Session, Agent: e.Agent, Trigger: trigger,
				Title: plain.Line(e.Process.Name), PID: e.PID, Freed: e.Memory, Detail: e.Evidence,
			})
		}
	}
	return endings
}
