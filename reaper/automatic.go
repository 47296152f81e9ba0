package reaper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// pass is one turn of the daemon: survey, decide, park, and then the housework.
func (d *daemon) pass(ctx context.Context, occasion occasion) {
	start := time.Now()
	v, err := d.survey(ctx, d.sightings)
	if err != nil {
		if ctx.Err() == nil {
			d.narrator.problem("survey", err)
		}
		d.pace.postpone(time.Now(), &occasion)
		d.pace.passed(time.Now(), occasion, d.poll(), false)
		return
	}
	took := time.Since(start)
	d.narrator.problem("survey", v.problem())
	if !d.DryRun {
		d.shelveLost(d.sightings)
	}
	d.last, d.sightings = v, v.handOver(d.sightings)

	scopes := d.poll()
	var freed bool
	if !d.shelf.Paused() {
		pressing := d.pace.admit(time.Now(), scopes, occasion)
		if freed, err = d.act(ctx, v, pressing, occasion); errors.Is(err, shelf.ErrLocked) {
			d.log.Debugf("a pass must wait: %v", err)
		} else {
			d.narrator.problem("lock", err)
		}
	}
	if err != nil {
		d.pace.postpone(time.Now(), &occasion)
	}
	d.pace.passed(time.Now(), occasion, scopes, freed)
	d.housework(ctx, v)
	d.publish(v, took)
}

// act decides and parks, and reports whether that freed anything.
func (d *daemon) act(ctx context.Context, v *survey, scopes []pressure.Scope, occasion occasion) (freed bool, err error) {
	if d.pace.inGrace(time.Now()) && len(scopes) == 0 {
		return false, nil
	}
	verdicts := decide(v.sessions, scopes, rules{settings: d.settings, now: v.at, automatic: true, scheduled: occasion.scheduled})
	var sessions []Session
	if slices.ContainsFunc(verdicts, func(v *verdict) bool { return v.chosen }) {
		if sessions, err = d.parkChosen(ctx, v, verdicts); err != nil {
			return false, err
		}
	} else if !slices.ContainsFunc(verdicts, awaitsBaseline) {
		d.narrator.nothingToPark(scopes, verdicts)
	}

	var parked int
	var bytes int64
	for _, s := range sessions {
		if s.Freed() {
			parked, bytes = parked+1, bytes+s.Memory
		}
	}
	if !d.DryRun && (occasion.scheduled || len(sessions) > 0) {
		trigger := shelf.Schedule
		if len(verdicts) > 0 && verdicts[0].short != nil {
			trigger = shelf.Pressure
		}
		d.note(shelf.Event{
			Kind: shelf.EventPass, Trigger: trigger, Freed: bytes,
			Detail: fmt.Sprintf("parked %d of %s", parked, units.Count(len(verdicts), "session")),
		})
	}
	return parked > 0, nil
}

func awaitsBaseline(v *verdict) bool { return len(v.skips) == 1 && v.skips.Has(agent.FirstSight) }

func (d *daemon) parkChosen(ctx context.Context, v *survey, verdicts []*verdict) ([]Session, error) {
	d.planClosing(ctx, v.machine.table, verdicts, Request{})
	if d.DryRun {
		d.narrator.wouldPark(verdicts, v.at)
		return nil, nil
	}
	unlock, err := d.lock(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer unlock()
	sessions := d.carryOut(ctx, v, verdicts, func(s Session, _, _ int) {
		d.Supervisor.Progress()
		d.narrator.outcome(s)
	})
	d.writeCards(ctx, sessions)
	return sessions, nil
}

// housework tends the shelf, unless a command has the lock and is doing just that.
func (d *daemon) housework(ctx context.Context, v *survey) {
	chores := d.chores(v)
	if d.DryRun || len(chores) == 0 || ctx.Err() != nil {
		return
	}
	unlock, err := d.lock(ctx, 0)
	if err != nil {
		return
	}
	defer unlock()
	for i, c := range chores {
		chores[i].do = func(ctx context.Context, record shelf.Record) error {
			d.Supervisor.Progress()
			// A chore that fails is met again at every survey.
			d.narrator.problem(nameOf(record.Title, record.Launch.Dir), c.do(ctx, record))
			return nil
		}
	}
	d.tidy(ctx, v, chores)
}

// publish tells the commands, Prometheus and the service manager what was seen.
func (d *daemon) publish(v *survey, took time.Duration) {
	d.narrator.problem("snapshot", d.shelf.Publish(shelf.Snapshot{
		Daemon: d.self, Version: d.Version, DryRun: d.DryRun, Metrics: d.Serving(),
		At: time.Now(), Every: d.settings.Survey.Every, NextSchedule: d.pace.schedule,
		Sightings: d.sightings,
	}))

	figures := metrics.Survey{At: v.at, Took: took}
	for _, a := range d.agents {
		figures.Agents = append(figures.Agents, a.Traits().Name)
	}
	for _, verdict := range d.eligibility(v) {
		figures.Sessions = append(figures.Sessions, metrics.Session{Agent: verdict.agent, Skips: verdict.skips, Memory: verdict.Memory})
	}
	for _, record := range v.records {
		if record.State.Waiting() {
			figures.Parked = append(figures.Parked, record.Agent)
		}
	}
	d.Metrics.SetSurvey(figures)
	if kills, err := d.oomKills(); err == nil {
		d.Metrics.SetOOMKills(kills)
	}
	d.Supervisor.Status(fmt.Sprintf("%s holding %s; %d parked",
		units.Count(len(v.sessions), "session"), units.Size(v.memory()), len(figures.Parked)))
}
