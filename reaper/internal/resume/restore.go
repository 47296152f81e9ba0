package resume

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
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
		return state != shelf.PaneGone || record.Pane == nil || !w.Reaches(record) || restoredUnrecorded(ctx, w, record)
	})

	// Windows are opened in their old order, and their shells then start side by side.
	var moves []move
	for _, window := range byWindow(homeless) {
		moves = append(moves, reopenWindow(ctx, w, window)...)
	}
	var warn sync.Once
	world.InParallel(moves, park.Slots, func(m *move) {
		defer m.unlock()
		if m.err != nil {
			return
		}
		m.err = prompt.HandBack(context.WithoutCancel(ctx), w, &m.record, false)
		if err := w.Save(&m.record); errors.Is(err, shelf.ErrUnwritable) {
			warn.Do(func() {
				w.Log.Warnf("warning: %v; Enter resumes a session in its new pane, but wake will not find it there", err)
			})
		} else {
			m.err = errors.Join(m.err, err)
		}
	})
	for _, m := range moves {
		progress(model.Describe(m.record), m.err)
	}
	if slices.ContainsFunc(moves, func(m move) bool { return m.err == nil && lostSecrets(ctx, w, m.record) }) {
		// Which of them matter is known only once a pane's shell runs the command.
		w.Log.Warn("Values that may be secret were held only in memory, and are gone. A session\ntakes its shell's instead, and names in its pane those that differ.")
	}
	return nil
}

// restoredUnrecorded reports whether a session's line waits in a pane that its record
// does not name, as after a restore with a full disk.
func restoredUnrecorded(ctx context.Context, w *world.World, record shelf.Record) bool {
	panes, _ := w.Terminal.Panes(ctx, record.Pane.Server.Socket) // no server, no pane
	return slices.ContainsFunc(panes, func(pane tmuxctl.Pane) bool {
		if pane.Options[model.ParkedOption] != record.ID {
			return false
		}
		look, err := w.Look(ctx, pane.Ref)
		_, held := shell.Holds(look, record.ID)
		return err == nil && held
	})
}

func lostSecrets(ctx context.Context, w *world.World, record shelf.Record) bool {
	e, _ := w.Environment(ctx, record.Launch) // resuming reports a missing one
	return e.Variables != nil && e.Secrets == nil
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
			w.Log.Warnf("%s was lost, and cannot be restored: %v; this brings it back:\n%s", model.Name(*record), err, plain.Command(shell.Resume(record.Launch)))
		}
	}
}
