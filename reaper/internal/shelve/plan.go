package shelve

import (
	"context"
	"slices"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/worktree"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Plan is what putting a session away would do.
type Plan struct {
	Name string
	// Memory is what its agent holds, or 0 if that has been stopped already.
	Memory int64
	// Ends is the work that Force would give up.
	Ends agent.Skips
	// Closes is the target of the pane that would be closed, and Worktree the root of the
	// tree that would be held. Either may be "".
	Closes, Worktree string
	worktree.Cleaning
}

// PlanSession says what Session would do, or why it would refuse, and changes nothing.
func PlanSession(ctx context.Context, w *world.World, query string, options model.ShelveOptions) (Plan, error) {
	v, err := surveyFor(query)(ctx, w)
	if err != nil {
		return Plan{}, err
	}
	found, err := find(w, v, query, options.From)
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	record, leaving := found.Record, []proctree.ID(nil)
	if found.Live != nil {
		verdict, err := judge(ctx, w, found.Live, options)
		if err != nil {
			return Plan{}, err
		}
		s := verdict.Live
		record, plan.Memory = s.Record(), s.Memory
		plan.Ends = s.Skips.Without(waivers(s, false)...).Without(agent.CPU, agent.FirstSight, agent.OnScreen, agent.NotInTmux)
		for _, p := range slices.Concat(found.Live.Tree, s.Parents) {
			leaving = append(leaving, p.ID)
		}
	}

	plan.Name, plan.Worktree = model.Name(record), w.Projects.Root(ctx, record.Launch.Dir)
	if record.Pane != nil {
		leaving = append(leaving, record.Pane.Shell.Process)
		if pane, err := v.Machine.Find(record.Pane.Ref); err == nil && !options.NoClose {
			plan.Closes = pane.Target
		}
	}
	if plan.Worktree != "" && !options.NoClean {
		plan.Cleaning, err = cards.PlanClean(ctx, w, plan.Worktree, leaving)
	}
	return plan, err
}
