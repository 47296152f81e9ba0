package resume

import (
	"cmp"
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

// Restore gives a window to each session whose pane is gone, parked or lost, and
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
	slices.SortStableFunc(homeless, func(a, b shelf.Record) int { return compareTargets(a.Pane.Target, b.Pane.Target) })

	// Windows are opened in their old order, and their shells then start side by side.
	type move struct {
		record shelf.Record
		unlock func()
		err    error
	}
	var moves []move
	for _, record := range homeless {
		unlock, err := w.Lock(ctx, record.ID, world.LockTimeout)
		if err != nil {
			progress(model.Describe(record), err)
			continue
		}
		now, err := w.Store.Load(record.ID)
		if err != nil || !now.State.Waiting() || now.Pane == nil || now.Pane.Ref != record.Pane.Ref {
			unlock() // another reaper got there first
			continue
		}
		err = reopen(ctx, w, &now)
		moves = append(moves, move{now, unlock, err})
	}
	world.InParallel(moves, park.Slots, func(m *move) {
		defer m.unlock()
		if m.err == nil {
			m.err = moveIn(ctx, w, &m.record)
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

// compareTargets puts "work:2.0" before "work:10.0".
func compareTargets(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// reopen opens a window for a session, and records that its command is owed there.
func reopen(ctx context.Context, w *world.World, record *shelf.Record) error {
	if err := w.Store.PutBack(record.Conversation); err != nil {
		return err
	}
	old := *record.Pane
	pane, program, err := prompt.OpenWindow(ctx, w, old.Server.Socket, old.Session, old.Shell, record.Launch.Dir)
	if err != nil {
		return err
	}
	record.State, record.Warning = shelf.Parked, ""
	record.Pane = &shelf.Pane{
		Ref: pane.Ref, Target: pane.Target, Session: pane.Session,
		Window: old.Window, AutoNamed: old.AutoNamed, Shell: program, Owed: true,
	}
	if err := w.Save(record); err != nil {
		return err
	}
	if !old.AutoNamed {
		prompt.NameWindow(ctx, w, pane, old.Window)
	}
	return nil
}

// moveIn types the command in a pane that has just been opened for it.
func moveIn(ctx context.Context, w *world.World, record *shelf.Record) error {
	err := prompt.HandBack(context.WithoutCancel(ctx), w, record, false)
	return errors.Join(err, w.Save(record))
}
