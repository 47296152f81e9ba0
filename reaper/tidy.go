package reaper

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

// surveyAndTidy is how a command that holds the lock begins. Interrupted parks
// come first, since they can leave text that the survey would take for a draft.
func (r *Reaper) surveyAndTidy(ctx context.Context, take func(context.Context) (*survey, error)) (*survey, error) {
	records, _ := r.shelf.Records() // the survey reports damage
	inParallel(records, parallelParks, func(record shelf.Record) {
		if record.State == shelf.Parking && r.within(record) {
			r.report(record, r.recover(ctx, record))
		}
	})
	v, err := take(ctx)
	if err == nil {
		r.tidy(ctx, v, r.chores(v))
	}
	return v, err
}

// quickSurvey is a survey for commands that need no CPU baselines.
func (r *Reaper) quickSurvey(ctx context.Context) (*survey, error) {
	return r.survey(ctx, r.borrowedSightings())
}

func (r *Reaper) within(record shelf.Record) bool {
	return record.Pane == nil || r.mayTouch(record.Pane.Server.Socket)
}

// chore brings one record into line with the world.
type chore struct {
	record int // an index into the survey's records
	do     func(context.Context, shelf.Record) error
}

// chores finds what needs doing, and changes nothing. So the daemon takes the lock
// only when there is something.
func (r *Reaper) chores(v *survey) (chores []chore) {
	for i, record := range v.records {
		if do := r.choreFor(v, record); do != nil {
			chores = append(chores, chore{i, do})
		}
	}
	return chores
}

func (r *Reaper) choreFor(v *survey, record shelf.Record) func(context.Context, shelf.Record) error {
	state, since := r.standing(v, record)
	switch {
	case state == shelf.Parking && r.within(record):
		return r.recover
	case state == shelf.Parking:
	case record.State.Archived():
		if v.at.Sub(record.ArchivedAt) > r.settings.Shelf.Archive {
			return func(_ context.Context, record shelf.Record) error { return r.shelf.Remove(record.ID) }
		}
	case state == shelf.Resumed:
		return r.resumedAt(since)
	case state != record.State:
		return func(_ context.Context, record shelf.Record) error {
			record.State = state
			return r.shelf.Save(record)
		}
	case r.shelf.Swept(record.Conversation):
		return r.putBack
	case state == shelf.Parked && record.Pane != nil && record.Pane.Owed && r.within(record) && shellIsBack(v, record.Pane):
		return r.typeOwed
	}
	return nil
}

// tidy does the chores, and brings the survey's records up to date. The caller holds the lock.
func (r *Reaper) tidy(ctx context.Context, v *survey, chores []chore) {
	for _, c := range chores {
		seen := &v.records[c.record]
		// Another reaper may have got there between the survey and the lock.
		record, err := r.shelf.Load(seen.ID)
		if err == nil && record.State == seen.State && record.ParkedAt.Equal(seen.ParkedAt) {
			r.report(record, c.do(ctx, record))
		}
		*seen, _ = r.shelf.Load(seen.ID) // one that has been removed is zero
	}
	v.records = slices.DeleteFunc(v.records, func(record shelf.Record) bool { return record.ID == "" })
	if err := r.shelf.Prune(); err != nil {
		r.log.Debugf("pruning the shelf: %v", err)
	}
}

func (r *Reaper) report(record shelf.Record, err error) {
	if err != nil {
		r.log.Warnf("%s: %v", nameOf(record.Title, record.Launch.Dir), err)
	}
}

// standing returns the state that a record should have by now and, for Resumed, since when.
func (r *Reaper) standing(v *survey, record shelf.Record) (shelf.State, time.Time) {
	if !record.State.Waiting() {
		return record.State, record.ArchivedAt
	}
	for _, s := range v.sessions {
		if s.ID == record.ID && s.Process != record.Process {
			return shelf.Resumed, s.tree[0].Started
		}
	}
	if at, used := r.usedSince(record); used {
		return shelf.Resumed, at
	}
	if record.State == shelf.Parked && record.Pane != nil {
		if _, err := v.machine.find(record.Pane.Ref); errors.Is(err, tmuxctl.ErrPaneGone) {
			return shelf.PaneGone, time.Time{}
		}
	}
	return record.State, time.Time{}
}

// usedSince finds a resume that no survey saw, by the prompts that it left.
func (r *Reaper) usedSince(record shelf.Record) (time.Time, bool) {
	info, err := os.Stat(record.Transcript)
	kind, unknown := r.agentNamed(record.Agent)
	if err != nil || unknown != nil || !info.ModTime().After(record.ParkedAt) || info.Size() == record.TranscriptSize {
		return time.Time{}, false
	}
	history, err := kind.History(record.Conversation, record.End)
	return info.ModTime(), err == nil && slices.ContainsFunc(history.Turns, func(t agent.Turn) bool { return t.FromUser })
}

// resumedAt is the chore for a session that has come back.
func (r *Reaper) resumedAt(at time.Time) func(context.Context, shelf.Record) error {
	return func(ctx context.Context, record shelf.Record) error {
		r.log.Infof("%s was resumed after %s", nameOf(record.Title, record.Launch.Dir), units.Age(max(at.Sub(record.ParkedAt), 0)))
		return r.archive(ctx, record, shelf.Resumed, at)
	}
}

// archive ends a session's stay on the shelf.
func (r *Reaper) archive(ctx context.Context, record shelf.Record, state shelf.State, at time.Time) error {
	if err := r.vacate(ctx, record); err != nil {
		r.log.Debugf("cannot unmark a pane: %v", err)
	}
	wasWaiting := record.State.Waiting()
	record.State, record.ArchivedAt = state, at
	// A session can come back from a park that could not be finished.
	record.Resumer, record.Attempt = proctree.ID{}, nil
	if _, err := r.syncWorktree(ctx, record); err != nil {
		r.report(record, err)
	}
	if err := r.shelf.Save(record); err != nil {
		return err
	}
	if state == shelf.Resumed && wasWaiting {
		away := max(at.Sub(record.ParkedAt), 0)
		r.note(shelf.Event{Kind: shelf.EventResume, ID: record.ID, Agent: record.Agent, Trigger: record.Trigger, Seconds: away.Seconds()})
	}
	return nil
}

func (r *Reaper) putBack(_ context.Context, record shelf.Record) error {
	if err := r.shelf.PutBack(record.Conversation); err != nil {
		return err
	}
	r.log.Infof("put back the transcript of %s, which had been swept", nameOf(record.Title, record.Launch.Dir))
	return nil
}

func shellIsBack(v *survey, pane *shelf.Pane) bool {
	shell, alive := v.machine.table.Get(pane.Shell.Process.PID)
	seen, err := v.machine.find(pane.Ref)
	return err == nil && !seen.Watched && !seen.InMode && (!alive || shell.InForeground())
}
