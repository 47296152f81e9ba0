package daemon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// parks is the daemon's attempts.
type parks struct {
	pool *park.Pool
	// tried is when the last attempt on a process ended. A survey that began before
	// then has nothing new to say of it.
	tried map[proctree.ID]time.Time
	// batch is the attempts since the pool was last empty.
	batch batch
}

type batch struct {
	trigger shelf.Trigger
	freed   []model.Session
	// blocked is set if another program had a session, and scheduled if that was the schedule's loss.
	blocked, scheduled bool
}

func newParks() parks { return parks{pool: park.NewPool(), tried: map[proctree.ID]time.Time{}} }

// decide decides on the sessions of the last survey that have not been tried since.
// It leaves out all that are on the servers to avoid.
func (d *daemon) decide(short []pressure.Scope, scheduled bool, gone []*model.Live, avoid []tmuxctl.Server) []*model.Verdict {
	v, pool, now := d.pass.last, d.parks.pool, time.Now()
	maps.DeleteFunc(d.parks.tried, func(_ proctree.ID, at time.Time) bool { return at.Before(v.Began) })
	avoided := func(s *model.Live) bool { return s.Pane != nil && slices.Contains(avoid, s.Pane.Server) }
	untried := v.Where(func(s *model.Live) bool {
		_, tried := d.parks.tried[s.Process]
		return !tried && !pool.Has(s) && !avoided(s)
	})
	leaving := slices.DeleteFunc(pool.Leaving(now), func(s *model.Live) bool { return slices.Contains(gone, s) || avoided(s) })
	return policy.Decide(untried, short, policy.Rules{Settings: d.w.Settings, Now: now, Automatic: true, Scheduled: scheduled, Leaving: leaving})
}

// relieve answers a reading from the last survey's ranking, without waiting for
// another survey or for the parks under way: whatever is filling memory does not.
func (d *daemon) relieve(ctx context.Context, gone []*model.Live) {
	now := time.Now()
	short, _ := d.pace.Allows(now, policy.Occasion{})
	// A level without figures cannot tell what is enough.
	short = slices.DeleteFunc(short, func(s pressure.Scope) bool { return !s.Sized })
	if len(short) == 0 || d.DryRun || d.pass.last.Began.Before(d.pass.validFrom) {
		return
	}
	d.parks.pool.Hurry()
	jobs := park.Jobs(d.pass.last, d.decide(short, false, gone, d.parks.pool.Unanswering(now)), model.Request{})
	for _, j := range jobs {
		j.Urgent = true
	}
	d.start(ctx, jobs)
}

// act is a pass's own decision: it parks, or says why not.
func (d *daemon) act(ctx context.Context, short []pressure.Scope, scheduled bool, gone []*model.Live) {
	v, w := d.pass.last, d.w
	verdicts := d.decide(short, scheduled, gone, nil)
	switch jobs := park.Jobs(v, verdicts, model.Request{}); {
	case len(jobs) > 0 && d.DryRun:
		d.work(func() event {
			world.InParallel(jobs, park.Slots, func(j **park.Job) { (*j).PlanClosing(ctx, w) })
			return func() { d.log.wouldPark(verdicts, v.At) }
		})
	case len(jobs) > 0:
		d.start(ctx, jobs)
	case !d.parks.pool.Busy():
		if len(d.parks.tried) == 0 { // or some sessions have no verdict
			d.log.nothingToPark(short, verdicts)
		}
		if scheduled && !d.DryRun {
			d.endBatch(ctx, batch{trigger: shelf.Schedule})
		}
	}
}

func (d *daemon) start(ctx context.Context, jobs []*park.Job) {
	if len(jobs) == 0 {
		return
	}
	d.parks.batch.trigger = cmp.Or(d.parks.batch.trigger, jobs[0].Trigger)
	d.parks.pool.Add(ctx, d.w, jobs)
	d.resample()
}

func (d *daemon) parked(ctx context.Context, o park.Outcome) {
	b := &d.parks.batch
	d.parks.pool.Done(ctx, o)
	d.parks.tried[o.Job.Process] = time.Now()
	d.resample()
	if o.Locked != nil {
		d.w.Log.Debugf("a pass must wait: %v", o.Locked)
		b.blocked, b.scheduled = true, b.scheduled || o.Job.Trigger == shelf.Schedule
	} else if d.log.outcome(o.Session, o.Err); o.Session.Freed() {
		b.freed = append(b.freed, o.Session)
	}
	if d.parks.pool.Busy() {
		return
	}

	if b.blocked {
		d.pace.Passed(time.Now(), policy.Occasion{Scheduled: b.scheduled}, policy.Blocked)
	}
	if len(b.freed) > 0 {
		d.pace.Passed(time.Now(), policy.Occasion{}, policy.FreedMemory)
	}
	if !b.blocked || len(b.freed) > 0 {
		d.endBatch(ctx, *b)
	}
	*b = batch{}
}

// endBatch notes a pass in the attempt log, and writes its cards.
func (d *daemon) endBatch(ctx context.Context, b batch) {
	w, note := d.w, shelf.Event{
		Kind: shelf.EventPass, Trigger: b.trigger,
		Detail: fmt.Sprintf("parked %d of %s", len(b.freed), units.Count(max(len(d.pass.last.Sessions), len(b.freed)), "session")),
	}
	for _, s := range b.freed {
		note.Freed += s.Memory
	}
	d.work(func() event {
		w.Note(note)
		cards.Write(ctx, w, b.freed)
		return nil
	})
}
