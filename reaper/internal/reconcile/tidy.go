// Package reconcile matches the records to reality: it takes up parks that were
// interrupted, and notices resumes, lost panes, swept transcripts and lost sessions.
package reconcile

import (
	"context"
	"errors"
	"io/fs"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// chore brings one record into line with the world. Its caller holds the session's lock.
type chore func(ctx context.Context, w *world.World, record shelf.Record) error

// Result is what came of the chore for one record.
type Result struct {
	// Record is as the survey saw it.
	Record shelf.Record
	Err    error

	do chore
}

// Survey is how a command that acts begins. Interrupted parks come first, since they
// can leave text that the survey would take for a draft.
func Survey(ctx context.Context, w *world.World, take func(context.Context, *world.World) (*survey.Survey, error)) (*survey.Survey, error) {
	records, _ := w.Store.Records() // the survey reports damage
	warn(w, do(ctx, w, records, func(record shelf.Record) chore { return recovery(w, record) }))
	v, err := take(ctx, w)
	if err != nil {
		return nil, err
	}
	results := do(ctx, w, v.Records, func(record shelf.Record) chore { return upkeep(w, v, record) })
	prune(ctx, w, v)
	rescue(w, v.Problem())
	warn(w, results)
	v.Records = Reload(w, v.Records, results)
	return v, nil
}

// Tidy does all that a survey shows to need doing. It passes over a session that
// another reaper is busy with.
func Tidy(ctx context.Context, w *world.World, v *survey.Survey) []Result {
	defer prune(ctx, w, v)
	rescue(w, v.Problem())
	return do(ctx, w, v.Records, func(record shelf.Record) chore {
		if record.State == shelf.Parking {
			return recovery(w, record)
		}
		return upkeep(w, v, record)
	})
}

// NoteResumes is the part of Tidy that releases the worktrees of sessions that have
// come back. The commands that only report do it, for when there is no daemon.
func NoteResumes(ctx context.Context, w *world.World, v *survey.Survey) (states []shelf.State) {
	rescue(w, v.Problem())
	warn(w, do(ctx, w, v.Records, func(record shelf.Record) chore {
		state, since := Standing(w, v, record)
		if states = append(states, state); state == shelf.Resumed && record.State.Waiting() {
			return resumedAt(since)
		}
		return nil
	}))
	return states
}

func do(ctx context.Context, w *world.World, records []shelf.Record, find func(shelf.Record) chore) (results []Result) {
	for _, record := range records {
		if c := find(record); c != nil {
			results = append(results, Result{Record: record, do: c})
		}
	}
	world.InParallel(results, park.Slots, func(r *Result) {
		if ctx.Err() != nil {
			return
		}
		unlock, err := w.Lock(ctx, r.Record.ID, 0)
		if err != nil {
			return
		}
		defer unlock()
		// Another reaper may have got there between the survey and the lock.
		record, err := w.Store.Load(r.Record.ID)
		if err == nil && record.Revision == r.Record.Revision && record.ParkedAt.Equal(r.Record.ParkedAt) {
			r.Err = r.do(ctx, w, record)
		}
	})
	return results
}

// Reload returns records as the chores have left them.
func Reload(w *world.World, records []shelf.Record, results []Result) (now []shelf.Record) {
	for _, record := range records {
		if len(results) > 0 && results[0].Record.ID == record.ID {
			results = results[1:]
			record, _ = w.Store.Load(record.ID) // one that has been removed is zero
		}
		if record.ID != "" {
			now = append(now, record)
		}
	}
	return now
}

func warn(w *world.World, results []Result) {
	for _, r := range results {
		if r.Err != nil {
			w.Log.Warnf("%s: %v", model.Name(r.Record), r.Err)
		}
	}
}

func recovery(w *world.World, record shelf.Record) chore {
	if record.State == shelf.Parking && w.Reaches(record) {
		return park.Recover
	}
	return nil
}

// upkeep finds what a record that is not being parked needs, and changes nothing.
func upkeep(w *world.World, v *survey.Survey, record shelf.Record) chore {
	switch state, since := Standing(w, v, record); {
	case state == shelf.Parking:
	case record.State.Archived():
		if v.At.Sub(record.ArchivedAt) > w.Settings.Shelf.Archive {
			return func(_ context.Context, w *world.World, record shelf.Record) error { return w.Store.Remove(record.ID) }
		}
	case state == shelf.Resumed:
		return resumedAt(since)
	case state != record.State:
		return func(_ context.Context, w *world.World, record shelf.Record) error {
			record.State = state
			return w.Save(&record)
		}
	case w.Store.Swept(record.Conversation):
		return putBack
	case state == shelf.Parked && record.Pane != nil && record.Pane.Owed && shellIsBack(v, record.Pane):
		return typeOwed
	}
	return nil
}

func putBack(_ context.Context, w *world.World, record shelf.Record) error {
	if err := w.Store.PutBack(record.Conversation); err != nil {
		return err
	}
	w.Log.Infof("put back the transcript of %s, which had been swept", model.Name(record))
	return nil
}

func shellIsBack(v *survey.Survey, pane *shelf.Pane) bool {
	shell, alive := v.Machine.Table.Get(pane.Shell.Process.PID)
	seen, err := v.Machine.Find(pane.Ref)
	return err == nil && !seen.Watched && !seen.InMode && (!alive || shell.InForeground())
}

func typeOwed(ctx context.Context, w *world.World, record shelf.Record) error {
	err := prompt.HandBack(context.WithoutCancel(ctx), w, &record, true)
	return errors.Join(err, w.Save(&record))
}

// prune deletes what nothing will ask for again.
func prune(ctx context.Context, w *world.World, v *survey.Survey) {
	ids, err := w.Store.Unrecorded()
	for _, id := range ids {
		unlock, busy := w.Lock(ctx, id, 0)
		if busy != nil {
			continue // its park is just beginning
		}
		if _, missing := w.Store.Load(id); errors.Is(missing, fs.ErrNotExist) {
			err = errors.Join(err, w.Store.Withdraw(id))
		}
		unlock()
	}
	if err = errors.Join(err, w.Store.PruneBackoffs(), pruneEnvironments(ctx, w, v)); err != nil {
		w.Log.Debugf("pruning the shelf: %v", err)
	}
}

// WithRecord calls do, under the session's lock, with the record that query names.
// A park that was interrupted is taken up first.
func WithRecord(ctx context.Context, w *world.World, query string, do func(shelf.Record) error) error {
	record, err := survey.FindRecord(ctx, w, query)
	if err != nil {
		rescue(w, err)
		return err
	}
	id := record.ID
	unlock, err := w.Lock(ctx, id, world.LockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	if record, err = survey.FindRecord(ctx, w, id); err == nil && recovery(w, record) != nil {
		warn(w, []Result{{Record: record, Err: park.Recover(ctx, w, record)}})
		record, err = survey.FindRecord(ctx, w, id)
	}
	if err != nil {
		return err
	}
	return do(record)
}
