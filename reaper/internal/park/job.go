package park

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// Job is an order to park one session.
type Job struct {
	*model.Verdict
	// Survey chose it, as Request asked.
	Survey  *survey.Survey
	Request model.Request
	// Automatic jobs stop when automatic parking is turned off.
	Automatic bool
	// Urgent jobs are for memory: they have slots of their own, and close no window.
	Urgent bool
	// LockWait is how long it waits for another reaper to be done with the session.
	LockWait time.Duration
	// Shelving is set for a session that is put away on purpose.
	Shelving *Shelving

	// began is when a pool started it, and hurry then ends its planning.
	began time.Time
	hurry context.CancelFunc
	// asking is set while the first look at the session is under way.
	asking atomic.Pointer[time.Time]
}

// Shelving is what a park does besides, for a session that is put away on purpose.
type Shelving struct {
	Record *shelf.Shelving
	Card   card.Card
	Clean  bool
	// BySignal sends no keys, and Force does so even if work may be hidden.
	BySignal, Force bool
}

// Outcome is what came of a job.
type Outcome struct {
	Job     *Job
	Session model.Session
	Record  shelf.Record
	// Locked is set if another program had the session, and nothing was tried.
	Locked error
	// Err is why the attempt did not park it.
	Err error
}

// Run carries out a job, and notes its outcome in the attempt log.
func Run(ctx context.Context, w *world.World, j *Job) Outcome {
	o := Outcome{Job: j, Session: j.Describe(time.Now())}
	s := &o.Session
	skip := func(code agent.Code, detail string) Outcome {
		s.Action, s.Result, s.Skip = model.ActionSkip, shelf.ResultSkipped, agent.Skips{{Code: code, Detail: detail}}
		return o
	}
	if ctx.Err() != nil {
		return skip(agent.Active, "the pass was interrupted before its turn")
	}
	start, event := time.Now(), j.event(w)
	unlock, err := w.Lock(ctx, j.ID, j.LockWait)
	if errors.Is(err, shelf.ErrLocked) {
		o.Locked = err
		return skip(agent.Backoff, "another reaper is busy with it")
	}
	if err == nil {
		o.Record, err = j.attempt(context.WithoutCancel(ctx), w)
		unlock()
	} else if errors.Is(err, shelf.ErrUnwritable) {
		backOff(ctx, w, j.Live, err)
	}

	o.Err, event.Seconds = err, time.Since(start).Seconds()
	switch objection, objected := errors.AsType[model.Objection](err); {
	case objected:
		s.Action, s.Result, s.Skip, event.Detail = model.ActionSkip, shelf.ResultSkipped, objection.Skips, err.Error()
		event.Skip = &objection.Skips
	case err != nil:
		s.Result, s.Error, event.Detail = shelf.ResultFailed, err.Error(), err.Error()
		if asked, found := errors.AsType[question](err); found {
			s.Skip = agent.Skips{asked.Skip}
		}
	default:
		s.Result, s.Memory, s.Warning, event.Freed = shelf.ResultParked, o.Record.Freed, o.Record.Warning, o.Record.Freed
		event.Detail = s.Warning
		if s.Resume = model.ResumeCommand(o.Record.Launch); o.Record.State == shelf.Closed {
			s.Result = shelf.ResultClosed
		}
	}
	event.Result = s.Result
	w.Note(event)
	return o
}

// event begins the job's entry in the log, with how memory stands before it.
func (j *Job) event(w *world.World) shelf.Event {
	event := j.Event(shelf.EventPark, j.Survey.At)
	if j.Oversized() {
		event.OverLimit = j.Limit
	}
	if event.Trigger = j.Trigger; j.Short != nil {
		event.Memory = model.Reading(*j.Short)
	} else if scopes, _ := w.Meter.Read([]pressure.Group{j.Group()}, j.Survey.Memory()); len(scopes) > 0 { // the log does without
		event.Memory = model.Reading(model.Tightest(scopes))
	}
	return event
}

func (j *Job) attempt(ctx context.Context, w *world.World) (shelf.Record, error) {
	world.Reached("chosen", j.Record())
	if j.Short != nil && !j.stillShort(w) {
		return shelf.Record{}, model.Object(agent.Active, "memory is no longer short")
	}
	j.asking.Store(new(time.Now()))
	s, look, err := j.check(ctx, w, "")
	if j.asking.Store(nil); err != nil {
		return shelf.Record{}, err
	}
	if s.Pane != nil && s.Pane.InMode { // it has been so for long enough, and no command could be typed
		if err := w.Terminal.LeaveMode(ctx, *s.Pane); err != nil {
			return shelf.Record{}, err
		}
	}
	j.Waived = slices.DeleteFunc(slices.Clone(j.Waived), func(code agent.Code) bool { return code == agent.CopyMode })
	d := &driver{w: w, kind: j.Kind, job: j}
	if d.record, err = j.write(ctx, w, s, look); err == nil {
		world.Reached("recorded", d.record)
		err = d.run(ctx)
	}
	if err != nil && !model.IsObjection(err) && w.Processes.Alive(s.Process) {
		backOff(ctx, w, s, err)
	}
	return d.record, err
}

// stillShort reads pressure again, for the scopes that hold the session.
func (j *Job) stillShort(w *world.World) bool {
	scopes, _ := w.Measure([]pressure.Group{j.Group()}, j.Survey.Sessions) // a scope that cannot be read asks for nothing
	return slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return !policy.Recovered(s) })
}

// check looks at the session afresh, and objects unless it is as safe to park as
// when it was chosen, with exactly the text typed in its input box.
func (j *Job) check(ctx context.Context, w *world.World, typed string) (*model.Live, tmuxctl.Look, error) {
	if j.Automatic && w.Store.Paused() {
		return nil, tmuxctl.Look{}, model.Object(agent.Active, "automatic parking has been turned off")
	}
	s, look, err := survey.Settled(ctx, w, j.Live)
	if errors.Is(err, proctree.ErrGone) || errors.Is(err, tmuxctl.ErrPaneGone) {
		return nil, look, model.Object(agent.NoConversation, "it has exited by itself")
	}
	if err != nil {
		return nil, look, err
	}
	skips := s.Skips
	if s.Pane != nil {
		view := s.View(look)
		if s.IsCaller() {
			view.Skips = view.Skips.Without(agent.Busy) // the turn on the screen is the one that runs reaper
		}
		skips.Merge(view.Skips)
		if view.Input != typed {
			skips.Add(agent.Draft, "someone has typed in its input box")
		}
	}
	if typed != "" {
		// The agent has just worked to draw reaper's own text.
		skips = skips.Without(agent.CPU)
	}
	if s.ID != j.ID || s.LastActive.After(j.LastActive) || len(s.Doubts) > len(j.Doubts) {
		skips.Add(agent.Active, "it was used after the pass began")
	}
	if len(s.Doubts) > 0 && j.bySignal(s) && (j.Shelving == nil || !j.Shelving.Force) {
		skips.Add(agent.Background, "%s, and a signal would end that unasked", s.Doubt())
	}
	if j.Shelving == nil && skips.Has(agent.CPU) && !slices.Contains(s.Lapsing(), agent.CPU) {
		return nil, look, model.Objection{Skips: skips.Without(agent.Kept)} // at most the agent's own burn was waived
	}
	if skips = skips.Without(j.Waived...); len(skips) > 0 {
		return nil, look, model.Objection{Skips: skips}
	}
	return s, look, nil
}

func (j *Job) bySignal(s *model.Live) bool {
	// The exit command can leave an unused session a transcript that no command would open.
	return s.ExitBySignal || s.Unused || j.Shelving != nil && j.Shelving.BySignal
}

// backOff remembers a failure, so that the next attempt waits.
func backOff(ctx context.Context, w *world.World, s *model.Live, failure error) {
	backoff := shelf.Backoff{Process: s.Process, Failures: s.Backoff.Failures + 1, LastActive: s.LastActive}
	if asked, found := errors.AsType[question](failure); found {
		backoff.Question = &asked.Skip
		// The agent notes the end of its question a moment after the screen shows it.
		// That is reaper's doing, and must not count as use.
		_ = world.Until(ctx, world.EchoTimeout, func() (bool, error) {
			return !s.Kind.Inspect(survey.Input(w, s, time.Now())).Skips.Has(agent.Dialog), nil
		})
	}
	if errors.Is(failure, shelf.ErrUnwritable) {
		backoff.Failures = 1 // it is no fault of the session's, and may be mended at any time
	}
	backoff.At = time.Now()
	w.SaveBackoff(backoff)
}

// Recover takes up a park that was interrupted. If the agent has gone it finishes
// the park, and if not it puts the pane back as it was. The caller holds the lock.
func Recover(ctx context.Context, w *world.World, record shelf.Record) error {
	kind, err := w.Agent(record.Agent)
	if err != nil {
		return err
	}
	d := &driver{w: w, kind: kind, record: record}
	switch err = d.run(ctx); {
	case err == nil:
		event := model.Event(shelf.EventPark, record)
		event.Result, event.Freed, event.Detail = shelf.ResultParked, record.Freed, "finished after an interruption"
		w.Note(event)
		w.Log.Infof("finished parking %s after an interruption", model.Name(record))
	case model.HasExited(d.record):
		return err
	case d.record.Attempt.Question != nil && record.Attempt.Phase != model.Undone:
		// It is not to be asked again. An interruption is no failure, so it sets no backoff.
		backoff := w.Backoff(record.Process)
		backoff.Process, backoff.Question = record.Process, d.record.Attempt.Question
		backoff.At, backoff.LastActive = time.Now(), record.LastActive
		w.SaveBackoff(backoff)
	}
	return nil
}
