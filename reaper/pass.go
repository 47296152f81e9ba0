package reaper

import (
	"context"
	"errors"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
)

// Request shapes a pass that the user asks for.
type Request struct {
	// Idle, unless nil, replaces the idle time of both rules.
	Idle *time.Duration
	// Only names sessions by pid, pane id, tmux target or session id.
	Only []string
	// Limit, unless 0, is the most sessions to park.
	Limit int
	// Free, unless 0, is the bytes to free, in place of both rules.
	Free    int64
	NoClose bool
}

// Report is what a pass did, or would do.
type Report struct {
	Sessions []Session `json:"sessions"`
	// Unmatched are the names in Request.Only that fit no session.
	Unmatched []string `json:"-"`
	// Problem is what could not be read, or nil. The rest holds even so.
	Problem error `json:"-"`
}

// List says what ParkNow would do, and changes nothing.
func (r *Reaper) List(ctx context.Context, request Request) (Report, error) {
	v, err := r.surveyOnce(ctx)
	if err != nil {
		return Report{}, err
	}
	verdicts, report := r.plan(ctx, v, request)
	for _, verdict := range verdicts {
		report.Sessions = append(report.Sessions, verdict.describe(v.at))
	}
	return report, nil
}

// ParkNow runs one pass by both rules. It calls progress, one call at a time, as
// each attempt ends. The error is shelf.ErrLocked if another pass is under way.
func (r *Reaper) ParkNow(ctx context.Context, request Request, progress func(s Session, done, total int)) (Report, error) {
	unlock, err := r.lock(ctx, 0)
	if err != nil {
		return Report{}, err
	}
	defer unlock()

	v, err := r.surveyAndTidy(ctx, r.surveyOnce)
	if err != nil {
		return Report{}, err
	}
	verdicts, report := r.plan(ctx, v, request)
	report.Sessions = r.carryOut(ctx, v, verdicts, progress)
	r.writeCards(ctx, report.Sessions)
	return report, nil
}

func (r *Reaper) plan(ctx context.Context, v *survey, request Request) ([]*verdict, Report) {
	sessions, unmatched := v.named(request.Only)
	verdicts := decide(sessions, r.measure(v), rules{Request: request, settings: r.settings, now: v.at, scheduled: true})
	r.planClosing(ctx, v.machine.table, verdicts, request)
	return verdicts, Report{Sessions: []Session{}, Unmatched: unmatched, Problem: v.problem()}
}

// carryOut parks the sessions that were chosen, and describes all of them. The
// caller holds the lock.
func (r *Reaper) carryOut(ctx context.Context, v *survey, verdicts []*verdict, progress func(s Session, done, total int)) []Session {
	crew := r.newCrew(v)
	crew.take(ctx, verdicts)
	for total := len(crew.begun) + len(crew.queue); crew.busy(); {
		outcome, _ := crew.next(ctx, nil)
		progress(outcome, len(crew.outcomes), total)
	}

	sessions := make([]Session, len(verdicts))
	for i, verdict := range verdicts {
		if sessions[i] = crew.outcomes[verdict.session]; !verdict.chosen {
			sessions[i] = verdict.describe(v.at)
			sessions[i].Result = shelf.ResultSkipped
		}
	}
	return sessions
}

// budgetUsed is what the surveyed processes hold now, if there is a budget to hold it against.
func (r *Reaper) budgetUsed(v *survey) (total int64) {
	if r.settings.Pressure.Budget > 0 {
		for _, s := range v.sessions {
			total += usage(s.tree).Memory
		}
	}
	return total
}

// attempt runs the pipeline, and writes the outcome in s and in the attempt log.
func (r *Reaper) attempt(ctx context.Context, j job, s *Session) shelf.Record {
	if ctx.Err() != nil {
		s.Action, s.Result = ActionSkip, shelf.ResultSkipped
		s.Skip.Add(agent.Active, "the pass was interrupted before its turn")
		return shelf.Record{}
	}
	start := time.Now()
	record, err := r.park(ctx, j)

	objected, isObjection := errors.AsType[objection](err)
	switch {
	case isObjection:
		s.Action, s.Result, s.Skip = ActionSkip, shelf.ResultSkipped, objected.skips
	case err != nil:
		s.Result, s.Error = shelf.ResultFailed, err.Error()
		if asked, found := errors.AsType[question](err); found {
			s.Skip = agent.Skips{asked.Skip}
		}
	default:
		s.Result, s.Memory, s.Warning = shelf.ResultParked, record.Freed, record.Warning
		if s.Resume = resumeCommand(record.Launch); record.State == shelf.Closed {
			s.Result = shelf.ResultClosed
		}
	}

	event := shelf.Event{
		Kind: shelf.EventPark, ID: s.ID, Agent: s.Agent, Trigger: j.trigger, Result: s.Result,
		Seconds: time.Since(start).Seconds(),
	}
	if err != nil {
		event.Detail = err.Error()
	} else {
		event.Freed = record.Freed
	}
	r.note(event)
	return record
}
