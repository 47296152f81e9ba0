package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// SaveEnvironments stores the environment of each session that could be lost, once.
func SaveEnvironments(ctx context.Context, w *world.World, v *survey.Survey) error {
	for _, s := range v.Sessions {
		if s.Pane != nil && resumable(s) && !w.Environments.Has(s.Launch.Environment) {
			if err := w.SaveEnvironment(ctx, s); err != nil {
				return err // the rest would meet the same full disk, or the same tmux
			}
		}
	}
	return nil
}

// environmentGrace is how long an environment outlasts the last sign that it is
// needed. A session that has just been resumed can be lost before any survey sees it.
const environmentGrace = 10 * time.Minute

// pruneEnvironments forgets those that no session, live, parked or lost, leads to.
func pruneEnvironments(ctx context.Context, w *world.World, v *survey.Survey) error {
	if v.Problem() != nil { // it may have missed some
		return nil
	}
	since := v.Began.Add(-environmentGrace)
	needed := map[string]bool{}
	for _, s := range v.Sessions {
		needed[s.Launch.Environment] = true
	}
	for _, record := range v.Records {
		needFor(needed, record, since)
	}
	unneeded := slices.DeleteFunc(w.Environments.Keys(since), func(key string) bool { return needed[key] })
	if len(unneeded) == 0 {
		return nil
	}
	for _, sighting := range w.Store.Snapshot().Sightings {
		if sighting.WayBack != nil {
			needFor(needed, *sighting.WayBack, since)
		}
	}
	// A lost session may have gone from the snapshot to the shelf since the survey.
	records, err := w.Store.Records()
	for _, record := range records {
		needFor(needed, record, since)
	}
	for _, key := range unneeded {
		if err == nil && !needed[key] {
			err = w.Environments.Forget(ctx, key)
		}
	}
	return err
}

func needFor(needed map[string]bool, record shelf.Record, since time.Time) {
	if !record.State.Archived() || record.ArchivedAt.After(since) {
		needed[record.Launch.Environment] = true
	}
	if record.Attempt != nil && record.Attempt.Previous != nil {
		needFor(needed, *record.Attempt.Previous, since)
	}
}
