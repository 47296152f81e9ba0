package resume

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Restore gives a pane to each session whose own is gone, parked or lost, and
// types its command there. It runs no agent, and starts a tmux server if it must.
// It calls progress for each session, one call at a time.
func Restore(ctx context.Context, w *world.World, progress func(model.Parked, error)) error {
	shelveLost(ctx, w)
	v, err := reconcile.Survey(ctx, w, survey.Quick)
	if err != nil {
		return err
	}
	homeless := slices.DeleteFunc(v.Records, func(record shelf.Record) bool {
		state, _ := reconcile.Standing(w, v, record) // the daemon may be about to mark it
		return state != shelf.PaneGone || record.Pane == nil || !w.Reaches(record)
	})

	// Windows are opened in their old order, and their shells then start side by side.
	var moves []move
	for _, window := range byWindow(homeless) {
		moves = append(moves, reopenWindow(ctx, w, window)...)
	}
	world.InParallel(moves, park.Slots, func(m *move) {
		defer m.unlock()
		if m.err == nil {
			err := prompt.HandBack(context.WithoutCancel(ctx), w, &m.record, false)
			m.err = errors.Join(err, w.Save(&m.record))
		}
	})
	for _, m := range moves {
		progress(model.Describe(m.record), m.err)
	}
	return nil
}

// serverExitTimeout is how long agents may take to follow their tmux server out.
const serverExitTimeout = 5 * time.Second

// shelveLost shelves those of the sessions last known to run that have been lost.
func shelveLost(ctx context.Context, w *world.World) {
	snapshot, start := w.Store.Snapshot(), time.Now()
	records, _ := w.Store.Records() // the survey reports damage
	for _, sighting := range slices.Concat(snapshot.Sightings, reconcile.WokenUnseen(records, snapshot)) {
		record := sighting.WayBack
		if record != nil && record.Pane != nil && !w.ServerRuns(record.Pane.Server) {
			w.Exits(ctx, sighting.Process, serverExitTimeout-time.Since(start)) // one that stays is not lost
		}
		if err := reconcile.ShelveIfLost(ctx, w, sighting); err != nil {
			w.Log.Warnf("%s: %v", model.Name(*record), err)
		}
	}
}
