package reaper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// pass is survey, decide, park. Whatever can wait comes last.
func (d *daemon) pass(ctx context.Context, occasion occasion) {
	v, err := d.survey(ctx, d.sightings)
	if err != nil {
		if ctx.Err() == nil {
			d.narrator.problem("survey", err)
		}
		d.pace.passed(time.Now(), occasion, wasBlocked)
		return
	}
	d.narrator.problem("survey", v.problem())
	earlier := d.sightings
	d.last, d.sightings = v, v.handOver(earlier)
	d.vigil.watch(ctx, d.sightings)

	d.poll() // the survey may have found new cgroups, and has taken time
	result := d.act(ctx, v, occasion)
	d.pace.passed(time.Now(), occasion, result)

	if !d.DryRun {
		d.shelveLost(earlier)
		// Another pass follows one that freed memory, and may have more to free.
		if result != freedMemory {
			d.housework(ctx, v)
		}
	}
	d.publish(v)
}

// act decides, and parks or says why not.
func (d *daemon) act(ctx context.Context, v *survey, occasion occasion) passResult {
	short, mayPark := d.pace.allows(time.Now(), occasion)
	if !mayPark {
		return freedNothing
	}
	verdicts := decide(v.sessions, short, rules{settings: d.settings, now: v.at, automatic: true, scheduled: occasion.scheduled})
	if len(verdicts) == 0 || !verdicts[0].chosen {
		d.narrator.nothingToPark(short, verdicts)
		if occasion.scheduled && !d.DryRun {
			d.notePass(shelf.Schedule, nil, len(verdicts))
		}
		return freedNothing
	}
	d.planClosing(ctx, v.machine.table, verdicts, Request{})
	if d.DryRun {
		d.narrator.wouldPark(verdicts, v.at)
		return freedNothing
	}
	return d.parkChosen(ctx, v, verdicts)
}

func (d *daemon) parkChosen(ctx context.Context, v *survey, verdicts []*verdict) passResult {
	unlock, err := d.lock(ctx, 0)
	if errors.Is(err, shelf.ErrLocked) {
		d.log.Debugf("a pass must wait: %v", err)
		return wasBlocked
	}
	if d.narrator.problem("lock", err); err != nil {
		return wasBlocked
	}
	defer unlock()

	d.narrator.parking = true
	defer func() { d.narrator.parking = false }()
	crew := d.newCrew(v)
	var freed []Session
	for crew.take(ctx, verdicts); crew.busy(); d.reinforce(ctx, crew) {
		if outcome, ended := crew.next(ctx, time.After(pressure.NextPoll(d.pace.scopes))); ended {
			if d.narrator.outcome(outcome); outcome.Freed() {
				freed = append(freed, outcome)
			}
		}
	}
	d.notePass(verdicts[0].trigger, freed, len(verdicts))
	if len(freed) == 0 {
		return freedNothing
	}
	d.writeCards(ctx, freed)
	return freedMemory
}

// reinforce reads headroom while parks are under way, and begins more if those
// will not be enough: whatever is filling memory does not wait for them.
func (d *daemon) reinforce(ctx context.Context, crew *crew) {
	// Asked before the reading. A session that goes in between then counts twice,
	// which the next reading corrects, and never not at all, which would cost a park.
	leaving, others := crew.remaining(time.Now())
	d.poll()
	short, _ := d.pace.allows(time.Now(), occasion{})
	// A level without figures cannot tell what is enough.
	short = slices.DeleteFunc(short, func(s pressure.Scope) bool { return !s.Sized })
	if len(short) > 0 && ctx.Err() == nil {
		crew.take(ctx, decide(others, short, rules{settings: d.settings, now: crew.survey.at, automatic: true, leaving: leaving}))
	}
}

func (d *daemon) notePass(trigger shelf.Trigger, freed []Session, of int) {
	event := shelf.Event{
		Kind: shelf.EventPass, Trigger: trigger,
		Detail: fmt.Sprintf("parked %d of %s", len(freed), units.Count(of, "session")),
	}
	for _, s := range freed {
		event.Freed += s.Memory
	}
	d.note(event)
}

// housework tends the shelf, unless a command has the lock and is doing just that.
func (d *daemon) housework(ctx context.Context, v *survey) {
	chores := d.chores(v)
	if len(chores) == 0 || ctx.Err() != nil {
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
			d.narrator.problem(fmt.Sprintf("%s (%s)", nameOf(record.Title, record.Launch.Dir), record.ID), c.do(ctx, record))
			return nil
		}
	}
	d.tidy(ctx, v, chores)
}

// publish tells the commands, Prometheus and the service manager what was seen.
func (d *daemon) publish(v *survey) {
	d.narrator.problem("snapshot", d.shelf.Publish(shelf.Snapshot{
		Daemon: d.self, Version: d.Version, DryRun: d.DryRun, Metrics: d.Serving(),
		At: time.Now(), Every: d.settings.Survey.Every, NextSchedule: d.pace.schedule,
		Sightings: d.sightings,
	}))

	figures := metrics.Survey{At: v.at, Took: v.took}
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
