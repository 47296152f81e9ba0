// Package shelve puts sessions away on request: a pass by hand, one session for
// weeks, and what other tools have parked.
package shelve

import (
	"context"
	"errors"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// List says what Pass would do, and changes nothing.
func List(ctx context.Context, w *world.World, request model.Request) (model.Report, error) {
	v, err := survey.Once(ctx, w)
	if err != nil {
		return model.Report{}, err
	}
	verdicts, report := plan(w, v, request)
	world.InParallel(park.Jobs(v, verdicts, request), park.Slots, func(j **park.Job) { (*j).PlanClosing(ctx, w) })
	for _, verdict := range verdicts {
		report.Sessions = append(report.Sessions, verdict.Describe(v.At))
	}
	return report, nil
}

// Pass parks by both rules. It calls progress, one call at a time, as each attempt
// ends. The error is shelf.ErrLocked if another pass by hand is under way.
func Pass(ctx context.Context, w *world.World, request model.Request, progress func(s model.Session, done, total int)) (model.Report, error) {
	// The daemon never takes this one, so a pass that is suspended does not hold it up.
	unlock, err := w.Lock(ctx, "park-now", 0)
	if err != nil {
		return model.Report{}, err
	}
	defer unlock()

	v, err := reconcile.Survey(ctx, w, survey.Once)
	if err != nil {
		return model.Report{}, err
	}
	verdicts, report := plan(w, v, request)
	jobs, outcomes := park.Jobs(v, verdicts, request), map[*model.Verdict]model.Session{}
	for _, j := range jobs {
		j.LockWait = time.Second // someone is waiting, and there may be no next pass
	}
	park.RunAll(ctx, w, jobs, func(o park.Outcome) {
		outcomes[o.Job.Verdict] = o.Session
		progress(o.Session, len(outcomes), len(jobs))
	})
	for _, verdict := range verdicts {
		s, tried := outcomes[verdict]
		if !tried {
			s = verdict.Describe(v.At)
			s.Result = shelf.ResultSkipped
		}
		report.Sessions = append(report.Sessions, s)
	}
	cards.Write(ctx, w, report.Sessions)
	return report, nil
}

func plan(w *world.World, v *survey.Survey, request model.Request) ([]*model.Verdict, model.Report) {
	sessions, unmatched, ambiguity := v.Named(request.Only)
	scopes, unmeasured := w.Meter.Read(v.Groups(), v.Memory())
	verdicts := policy.Decide(sessions, scopes, policy.Rules{Request: request, Settings: w.Settings, Now: v.At, Scheduled: true})
	return verdicts, model.Report{Sessions: []model.Session{}, Unmatched: unmatched, Problem: errors.Join(v.Problem(), unmeasured, ambiguity)}
}
