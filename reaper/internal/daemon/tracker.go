package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/orphans"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// tracker is what the daemon remembers of sessions, and publishes in its snapshot.
// Workers share its slices, so they are replaced and never changed.
type tracker struct {
	sightings []shelf.Sighting
	// ended are sessions that may have been lost. Each is kept until it is known not
	// to have been, or is on the shelf: its sighting may be the only way back.
	ended []*ended
	// families are what runs under each session, or did.
	families []shelf.Family
	// watched are the processes whose exit a worker waits for.
	watched map[proctree.ID]bool
	// at is when the last survey ended, and every how soon the next was due.
	at    time.Time
	every time.Duration
	// publishing is set while a snapshot is being written, and changed if another must follow.
	publishing, changed bool
}

type ended struct {
	shelf.Sighting
	judging bool
}

// recall returns what the daemon before this one remembered.
func recall(w *world.World) tracker {
	last := w.Store.Snapshot()
	return tracker{sightings: survey.Borrow(w), families: last.Families, watched: map[proctree.ID]bool{}, at: last.At, every: last.Every}
}

func (t *tracker) forgetBaselines() {
	t.sightings = slices.Clone(t.sightings)
	for i := range t.sightings {
		t.sightings[i].Samples = nil
	}
}

func (d *daemon) remember(ctx context.Context, v *survey.Survey) {
	t := &d.tracker
	sightings, gone := reconcile.HandOver(v, t.sightings)
	for _, woken := range reconcile.WokenUnseen(v.Records, shelf.Snapshot{At: t.at, Every: t.every}) {
		if !slices.ContainsFunc(v.Sessions, func(s *model.Live) bool { return s.ID == woken.WayBack.ID }) {
			gone = append(gone, woken)
		}
	}
	t.sightings, t.at, t.every = sightings, v.Began, d.w.Settings.Survey.Every
	t.families = orphans.Track(v, t.families)
	for _, sighting := range gone {
		t.ended = append(t.ended, &ended{Sighting: sighting})
	}
	for _, e := range t.ended {
		d.judge(ctx, e)
	}
	for _, sighting := range sightings {
		if sighting.WayBack != nil && !t.watched[sighting.Process] {
			d.watchExit(ctx, sighting.Process)
		}
	}
}

// serverGrace is how much later than its agents a tmux server may go in a shutdown.
const serverGrace = 250 * time.Millisecond

// watchExit has a session judged as soon as it ends. An agent's files may not say
// whether its user ended it or its terminal did, but the order of events does: a
// session that was exited leaves a tmux server behind.
func (d *daemon) watchExit(ctx context.Context, process proctree.ID) {
	t, w := &d.tracker, d.w
	t.watched[process] = true
	d.work(func() event {
		if w.Processes.Wait(ctx, process) != nil || world.Sleep(ctx, serverGrace) != nil {
			return nil
		}
		return func() {
			delete(t.watched, process)
			d.noteExit(process)
			if i := slices.IndexFunc(t.sightings, func(s shelf.Sighting) bool { return s.Process == process }); i >= 0 {
				e := &ended{Sighting: t.sightings[i]}
				t.sightings, t.ended = slices.Concat(t.sightings[:i], t.sightings[i+1:]), append(t.ended, e)
				d.judge(ctx, e)
			}
		}
	})
}

// judge shelves a session if it was lost, and then forgets it. A dry run shelves
// nothing, and so keeps a lost session for "reaper restore" to find.
func (d *daemon) judge(ctx context.Context, e *ended) {
	if e.judging {
		return
	}
	e.judging = true
	w, sighting := d.w, e.Sighting
	d.work(func() event {
		var err error
		keep := d.DryRun && reconcile.IsLost(w, sighting)
		if !d.DryRun {
			err = reconcile.ShelveIfLost(ctx, w, sighting)
		}
		return func() {
			if e.judging = false; sighting.WayBack != nil {
				d.log.problem(subject(*sighting.WayBack), err)
			}
			if !keep && err == nil {
				d.tracker.ended = slices.DeleteFunc(d.tracker.ended, func(other *ended) bool { return other == e })
				d.publish()
			}
		}
	})
}

// publish writes the snapshot that the commands read, one at a time.
func (d *daemon) publish() {
	t := &d.tracker
	if t.changed = t.publishing; t.publishing {
		return
	}
	t.publishing = true
	w, snapshot := d.w, shelf.Snapshot{
		Daemon: d.self, Version: d.Version, DryRun: d.DryRun, Brake: d.braking.last,
		At: t.at, Every: t.every, NextSchedule: d.pace.Schedule(), Sightings: slices.Clone(t.sightings),
		Families: t.families,
	}
	for _, e := range t.ended {
		snapshot.Sightings = append(snapshot.Sightings, shelf.Sighting{Process: e.Process, WayBack: e.WayBack})
	}
	d.work(func() event {
		snapshot.Metrics = d.Serving()
		err := w.Store.Publish(snapshot)
		return func() {
			d.log.problem(snapshotSubject, err)
			d.announceReady()
			if t.publishing = false; t.changed {
				d.publish()
			}
		}
	})
}
