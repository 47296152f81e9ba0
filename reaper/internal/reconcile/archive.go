package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// Standing returns the state that a record should have by now and, for Resumed, since when.
func Standing(w *world.World, v *survey.Survey, record shelf.Record) (shelf.State, time.Time) {
	if !record.State.Waiting() {
		return record.State, record.ArchivedAt
	}
	for _, s := range v.Sessions {
		if s.ID == record.ID && s.Process != record.Process {
			return shelf.Resumed, s.Tree[0].Started
		}
	}
	if at, used := usedSince(w, record); used {
		return shelf.Resumed, at
	}
	if record.State == shelf.Parked && record.Pane != nil {
		if _, err := v.Machine.Find(record.Pane.Ref); errors.Is(err, tmuxctl.ErrPaneGone) {
			return shelf.PaneGone, time.Time{}
		}
	}
	return record.State, time.Time{}
}

// usedSince finds a resume that no survey saw, by the prompts that it left.
func usedSince(w *world.World, record shelf.Record) (time.Time, bool) {
	info, err := w.Projects.Stat(record.Transcript)
	kind, unknown := w.Agent(record.Agent)
	if err != nil || unknown != nil || !info.ModTime().After(record.ParkedAt) || info.Size() == record.TranscriptSize {
		return time.Time{}, false
	}
	history, err := kind.History(record.Conversation, record.End)
	return info.ModTime(), err == nil && slices.ContainsFunc(history.Turns, func(t agent.Turn) bool { return t.FromUser })
}

// resumedAt is the chore for a session that has come back.
func resumedAt(at time.Time) chore {
	return func(ctx context.Context, w *world.World, record shelf.Record) error {
		if err := Archive(ctx, w, record, shelf.Resumed, at); err != nil {
			return err
		}
		w.Log.Infof("%s was resumed after %s", model.Name(record), units.Age(max(at.Sub(record.ParkedAt), 0)))
		return nil
	}
}

// Archive ends a session's stay on the shelf. The caller holds its lock.
func Archive(ctx context.Context, w *world.World, record shelf.Record, state shelf.State, at time.Time) error {
	if err := prompt.Vacate(ctx, w, record); err != nil {
		w.Log.Debugf("cannot unmark a pane: %v", err)
	}
	wasWaiting := record.State.Waiting()
	record.State, record.ArchivedAt = state, at
	// A session can come back from a park that could not be finished.
	record.Resumer, record.Waker, record.Attempt = proctree.ID{}, shelf.Waker{}, nil
	if err := cards.Release(ctx, w, &record); err != nil {
		return err
	}
	if key := record.Launch.Environment; state == shelf.Dropped && key != "" {
		return w.Environments.Forget(ctx, key)
	}
	if state == shelf.Resumed && wasWaiting {
		event := model.Event(shelf.EventResume, record)
		event.PID, event.Seconds = 0, max(at.Sub(record.ParkedAt), 0).Seconds()
		w.Note(event)
	}
	return nil
}
