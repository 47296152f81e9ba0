package daemon

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// parkingPoll is the longest between two readings while parks are under way.
const parkingPoll = 100 * time.Millisecond

// sampler is how the loop tells the goroutine that reads memory what to read.
type sampler struct {
	target atomic.Pointer[target]
	poke   chan struct{}
	// outdated is the loop's own, and is set when what it knows has changed.
	outdated bool
}

// target is what to read. A new one makes every reading of an older one out of date.
type target struct {
	w       *world.World
	survey  *survey.Survey
	groups  []pressure.Group
	parking []*model.Live
}

type reading struct {
	target *target
	scopes []pressure.Scope
	err    error
	// gone are the sessions being parked that had given their memory back beforehand.
	gone []*model.Live
	// lost is the length of a sleep or a step of the clock since the reading before, or 0.
	lost time.Duration
}

// resample asks for a reading at once, of the world as the loop now knows it.
func (d *daemon) resample() { d.sampler.outdated = true }

// aim gives the sampler its new target, once the loop has dealt with an event.
func (d *daemon) aim() {
	if !d.sampler.outdated {
		return
	}
	d.sampler.outdated = false
	d.sampler.target.Store(&target{d.w, d.pass.last, d.pass.answers.groups(d.pass.last), d.parks.pool.Running()})
	d.tellBrake()
	select {
	case d.sampler.poke <- struct{}{}:
	default:
	}
}

// sample reads memory until ctx is done. It touches neither tmux nor a disk, so
// nothing can make it late.
func (d *daemon) sample(ctx context.Context) event {
	var rest time.Duration
	for last := time.Now(); ctx.Err() == nil; {
		r := d.sampler.target.Load().read()
		if gap, lost := policy.LostTime(last, time.Now(), rest); lost {
			r.lost = gap
		}
		last = time.Now()
		d.events <- func() { d.onReading(ctx, r) }

		if rest = pressure.NextPoll(r.scopes); len(r.target.parking) > 0 {
			rest = min(rest, parkingPoll)
		}
		select {
		case <-ctx.Done():
		case <-d.sampler.poke:
		case <-time.After(rest):
		}
	}
	return nil
}

func (t *target) read() reading {
	r := reading{target: t}
	// Asked before the reading. A session that goes in between then counts twice,
	// which the next reading corrects, and never not at all, which would cost a park.
	for _, s := range t.parking {
		if !slices.ContainsFunc(s.Tree, func(p proctree.Detail) bool { return t.w.Processes.Alive(p.ID) }) {
			r.gone = append(r.gone, s)
		}
	}
	r.scopes, r.err = t.w.Measure(t.groups, t.survey.Sessions)
	return r
}

func (d *daemon) onReading(ctx context.Context, r reading) {
	if !d.pass.stuck(time.Now()) {
		d.Supervisor.Progress()
	}
	if r.lost != 0 {
		d.wake(r.lost)
	}
	if r.target != d.sampler.target.Load() || ctx.Err() != nil {
		return
	}
	d.scopes = r.scopes
	d.pace.Observe(time.Now(), r.scopes, d.paused)
	d.log.problem("memory", r.err)
	d.log.levels(r.scopes, d.parks.pool.Busy())
	d.Metrics.SetScopes(r.scopes)

	d.relieve(ctx, r.gone)
	if d.braking.gone = r.gone; d.parks.pool.Busy() {
		d.tellBrake()
	}
	if d.pass.stage == measuring {
		d.endPass(ctx, r.gone)
	}
}
