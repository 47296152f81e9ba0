package daemon

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/brake"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/world"
)

// announceEvery is the least time between two tmux messages about pauses. One build can need several.
const announceEvery = time.Minute

// braking is the loop's side of the brake, which has a goroutine of its own.
type braking struct {
	brake *brake.Brake
	meter world.Meter
	// gone are the sessions being parked that have given their memory back.
	gone      []*model.Live
	last      shelf.Brake
	announced time.Time
	// short is the scope of the last pause.
	short pressure.Scope
}

func (d *daemon) startBrake(ctx context.Context) {
	if d.BrakeGuard == nil {
		return
	}
	events := make(chan brake.Event, 256) // the brake never waits for the loop, and the loop never for long
	b := brake.New(d.w.Growers, d.w.Growers.Pauser(d.BrakeGuard), d.w.Terminal.Panes, func(e brake.Event) {
		select {
		case events <- e:
		default:
		}
	})
	d.braking.brake = b
	d.work(func() event {
		b.Run(ctx)
		close(events)
		return nil
	})
	d.work(func() event {
		for e := range events {
			d.events <- func() { d.onBrake(ctx, e) }
		}
		return nil
	})
}

// tellBrake gives the brake the world as the loop now knows it.
func (d *daemon) tellBrake() {
	if d.braking.brake == nil {
		return
	}
	if d.DryRun || d.paused {
		d.braking.brake.Update(brake.Outlook{})
		return
	}
	settings, meter, groups := d.w.Settings.Pressure, d.braking.meter, d.pass.answers.groups(d.pass.last)
	outlook := brake.Outlook{
		Settings: brake.Settings{Limit: settings.Brake, LastResort: settings.LastResort == model.LastResortEnd},
		Helps:    d.prospects().help,
		Read: func() []pressure.Scope {
			scopes, _ := meter.Read(groups, 0) // the sampler reports a failure
			return scopes
		},
	}
	for _, socket := range slices.Sorted(maps.Keys(d.pass.answers)) {
		v := d.pass.answers[socket]
		panes := v.Machine.Servers[socket].Panes
		outlook.Servers = append(outlook.Servers, brake.Listing{Server: panes[0].Server, Panes: brake.PanesOf(panes), At: v.Began})
	}
	for _, s := range d.parks.pool.Running() {
		if s.Pane != nil {
			outlook.Spared = append(outlook.Spared, s.Pane.Ref)
		}
	}
	d.braking.brake.Update(outlook)
}

// prospects is what parking may yet free. It shares nothing that the loop changes.
type prospects struct {
	leaving    []pressure.Group
	untried    []*model.Live
	settings   model.Settings
	graceUntil time.Time
}

func (d *daemon) prospects() prospects {
	v, p := d.pass.last, prospects{settings: d.w.Settings, graceUntil: d.pace.GraceUntil()}
	// A park that is overdue counts too: it may be the build that has starved it.
	for _, s := range slices.Concat(d.parks.pool.Running(), d.parks.pool.Leaving(time.Now())) {
		if !slices.Contains(d.braking.gone, s) {
			p.leaving = append(p.leaving, s.Group())
		}
	}
	for _, s := range slices.Concat(v.Sessions, d.pass.answers.silent(v)) {
		if at, tried := d.parks.tried[s.Process]; d.parks.pool.Has(s) || tried && !at.Before(v.Began) {
			continue
		}
		// A second look is a second away, and is worth the wait.
		hope := *s
		hope.Skips = s.Skips.Without(agent.FirstSight)
		p.untried = append(p.untried, &hope)
	}
	return p
}

func (p prospects) help(scope pressure.Scope) bool {
	now := time.Now()
	if slices.ContainsFunc(p.leaving, scope.Holds) {
		return true
	}
	if scope.Level < pressure.Critical && now.Before(p.graceUntil) {
		return false
	}
	verdicts := policy.Decide(p.untried, []pressure.Scope{scope}, policy.Rules{Settings: p.settings, Now: now, Automatic: true})
	return slices.ContainsFunc(policy.Chosen(verdicts), func(v *model.Verdict) bool { return v.Short != nil })
}

func (d *daemon) onBrake(ctx context.Context, e brake.Event) {
	switch e.Kind {
	case brake.Failed:
		d.log.problem("the brake", e.Err)
		return
	case brake.Marked:
		d.w.Log.Warn(e)
		return
	case brake.Paused:
		d.log.problem("the brake", nil)
		d.w.Log.Info(e)
		d.Metrics.BrakeOn()
		d.braking.last.On, d.braking.short = true, e.Scope
		d.resample() // the parks should begin now
		d.pace.Retry()
		if time.Since(d.braking.announced) >= announceEvery {
			d.announce(ctx, e)
		}
	case brake.Released:
		d.w.Log.Info(e)
		d.Metrics.BrakeOff(e.Lasted)
		d.braking.last.On = false
		for _, job := range e.Jobs {
			d.noteBrake(job, shelf.Event{
				Kind: shelf.EventBrake, Detail: string(e.Why), Seconds: e.Lasted.Seconds(),
				Memory: model.Reading(d.braking.short),
			})
		}
	case brake.Ended:
		d.w.Log.Warn(e)
		d.Metrics.LastResort()
		d.noteBrake(e.Jobs[0], shelf.Event{Kind: shelf.EventLastResort, Detail: "parking could not make room for it", Freed: e.Jobs[0].Memory, Memory: model.Reading(e.Scope)})
		d.announce(ctx, e)
	}
	d.braking.last.At, d.braking.last.Detail = time.Now(), e.String()
	d.publish()
}

// noteBrake adds what was done to a command to the attempt log.
func (d *daemon) noteBrake(job brake.Job, note shelf.Event) {
	w := d.w
	note.Title, note.Target = job.Name, job.Pane.Target
	d.work(func() event {
		w.Note(note)
		return nil
	})
}

// announce tells whoever is at tmux, and writes the end of a job into its pane.
func (d *daemon) announce(ctx context.Context, e brake.Event) {
	d.braking.announced = time.Now()
	terminal, job, line := d.w.Terminal, e.Jobs[0], "reaper "+e.String()
	d.work(func() event {
		// The log has it too. Text on an agent's screen would pass for a draft.
		if e.Kind == brake.Ended && !job.BesideAgent {
			_ = terminal.Show(job.Pane.TTY, "\r\n"+line+"\r\n")
		}
		_ = terminal.Announce(ctx, job.Pane.Server, line) // it fails when nobody is attached
		return nil
	})
}
