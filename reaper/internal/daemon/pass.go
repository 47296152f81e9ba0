package daemon

import (
	"context"
	"fmt"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
)

// pass is the cycle of survey, decide, park, and what its last turn left.
type pass struct {
	stage    stage
	occasion policy.Occasion
	began    time.Time

	last    *survey.Survey
	answers answers
	// validFrom is the earliest that a survey may have begun, and be acted on.
	validFrom time.Time
	ready     bool
	tidying   bool
	// oomKills counts from start-up, through reloads.
	oomKills func() (uint64, error)
}

type stage int

const (
	resting stage = iota
	surveying
	// measuring waits for a reading: the survey may have found new cgroups, and has taken time.
	measuring
)

// surveyTimeout is far more than the first reading of the largest transcripts takes.
const surveyTimeout = 10 * time.Minute

// stuck reports whether a survey has outlasted its deadline, as on a disk that has
// gone. The service manager is then left to restart the daemon.
func (p *pass) stuck(now time.Time) bool {
	return p.stage == surveying && now.Sub(p.began) > surveyTimeout
}

func (p *pass) outdate(now time.Time) { p.validFrom = now }

// startPassIfDue returns the time until a pass is due, unless the loop must first hear of something else.
func (d *daemon) startPassIfDue(ctx context.Context) (in time.Duration, idle bool) {
	if d.pass.stage != resting || ctx.Err() != nil {
		return 0, false
	}
	now := time.Now()
	occasion, in := d.pace.Next(now)
	if in > 0 {
		return in, true
	}
	// A survey for a shortage would only slow the parks that are relieving it.
	if occasion == (policy.Occasion{}) && len(d.parks.pool.Leaving(now)) > 0 {
		return 0, false
	}

	d.pass.stage, d.pass.occasion, d.pass.began = surveying, occasion, now
	w, earlier := d.w, d.tracker.sightings
	d.work(func() event {
		deadline, cancel := context.WithTimeout(ctx, surveyTimeout)
		defer cancel()
		v, err := survey.Take(deadline, w, earlier)
		var unsaved error
		if err == nil { // before any way back that needs them is published
			unsaved = reconcile.SaveEnvironments(deadline, w, v)
		}
		return func() {
			d.log.problem("environments", unsaved)
			d.onSurvey(ctx, v, err)
		}
	})
	return 0, false
}

func (d *daemon) onSurvey(ctx context.Context, v *survey.Survey, err error) {
	d.pass.stage = resting
	switch {
	case ctx.Err() != nil:
	case err != nil:
		d.log.problem("survey", err)
		d.pace.Passed(time.Now(), d.pass.occasion, policy.Blocked)
		d.announceReady()
	case d.pass.began.Before(d.pass.validFrom): // another is due at once
	default:
		d.log.problem("survey", v.Problem())
		d.pass.stage, d.pass.last = measuring, v
		d.pass.answers.take(v)
		d.remember(ctx, v)
		d.resample()
	}
}

// endPass decides on a new survey. Whatever can wait comes last.
func (d *daemon) endPass(ctx context.Context, gone []*model.Live) {
	v, occasion := d.pass.last, d.pass.occasion
	if d.pass.stage = resting; v.Began.Before(d.pass.validFrom) {
		return
	}
	if short, mayPark := d.pace.Allows(time.Now(), occasion); mayPark {
		d.act(ctx, short, occasion.Scheduled, gone)
	}
	d.pace.Passed(time.Now(), occasion, policy.FreedNothing) // what its parks come to is told when they end
	if policy.AwaitsBaseline(v.Sessions, d.w.Settings, v.At) {
		// A shortage is answered from the last survey, so that one should be able to choose.
		d.pace.SurveyBy(v.At.Add(policy.SecondLook))
	}
	d.publish()
	d.count(v.Records)
	d.sweep(ctx)
	if !d.DryRun {
		d.noteReasons()
		d.tidy(ctx, v)
	}
}

func (d *daemon) announceReady() {
	if !d.pass.ready {
		d.pass.ready = true
		d.Supervisor.Ready()
	}
}

// tidy tends the shelf, unless the last survey's chores are still under way.
func (d *daemon) tidy(ctx context.Context, v *survey.Survey) {
	if d.pass.tidying {
		return
	}
	d.pass.tidying = true
	w := d.w
	d.work(func() event {
		results := reconcile.Tidy(ctx, w, v)
		records := reconcile.Reload(w, v.Records, results)
		return func() {
			d.pass.tidying = false
			for _, r := range results {
				// A chore that fails is met again at every survey.
				d.log.problem(subject(r.Record), r.Err)
			}
			if len(results) > 0 && v == d.pass.last {
				d.count(records)
			}
		}
	})
}

func subject(record shelf.Record) string {
	return fmt.Sprintf("%s (%s)", model.Name(record), record.ID)
}

// count tells Prometheus and the service manager what the last survey saw.
func (d *daemon) count(records []shelf.Record) {
	v := d.pass.last
	figures := metrics.Survey{At: v.At, Took: v.Took, Unknown: map[string][]agent.Unknown{}}
	for _, a := range d.w.Agents {
		figures.Agents = append(figures.Agents, a.Traits().Name)
	}
	for _, verdict := range policy.Eligibility(v.Sessions, d.w.Settings, v.At) {
		figures.Sessions = append(figures.Sessions, metrics.Session{Agent: verdict.Agent, Skips: verdict.Reasons, Memory: verdict.Memory})
		figures.Unknown[verdict.Agent] = append(figures.Unknown[verdict.Agent], verdict.Unknowns()...)
	}
	for _, record := range records {
		if record.State.Waiting() {
			figures.Parked = append(figures.Parked, record.Agent)
		}
	}
	d.Metrics.SetSurvey(figures)
	d.Supervisor.Status(fmt.Sprintf("%s holding %s; %d parked",
		units.Count(len(v.Sessions), "session"), units.Size(v.Memory()), len(figures.Parked)))

	oomKills := d.pass.oomKills
	d.work(func() event {
		if kills, err := oomKills(); err == nil {
			d.Metrics.SetOOMKills(kills)
		}
		return nil
	})
}
