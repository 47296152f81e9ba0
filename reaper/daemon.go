package reaper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// DaemonOptions connect the daemon to whatever runs it.
type DaemonOptions struct {
	// DryRun decides and logs, and changes no pane and no record.
	DryRun  bool
	Version string
	Metrics *metrics.Metrics
	// Serving returns the address at which Metrics is served, or "".
	Serving    func() string
	Supervisor Supervisor
	// Reload brings new settings.
	Reload <-chan Settings
}

// Supervisor is told how the daemon is doing.
type Supervisor interface {
	Ready()
	// Progress is called whenever the loop gets somewhere.
	Progress()
	Status(line string)
}

// ErrRunning means that another daemon has the same state folder.
var ErrRunning = errors.New("another daemon is running")

type daemon struct {
	*Reaper
	DaemonOptions
	self     proctree.ID
	pace     pace
	narrator *narrator
	events   func() []shelf.Event

	// last is the latest survey, and sightings what it hands to the next.
	last      *survey
	sightings []shelf.Sighting
	vigil     vigil
	// oomKills counts from start-up, through reloads.
	oomKills func() (uint64, error)
}

// Run is the daemon. It returns once ctx is done and any park in flight has finished.
func (r *Reaper) Run(ctx context.Context, options DaemonOptions) error {
	unlock, err := r.shelf.LockDaemon(ctx)
	if errors.Is(err, shelf.ErrLocked) {
		return fmt.Errorf("%w (pid %d) for %s", ErrRunning, r.shelf.Snapshot().Daemon.PID, r.shelf.Dir())
	}
	if err != nil {
		return err
	}
	defer unlock()
	self, err := proctree.Lookup(os.Getpid())
	if err != nil {
		return err
	}

	d := &daemon{
		Reaper: r, DaemonOptions: options, self: self.ID,
		narrator: newNarrator(r.log), events: r.shelf.Follow(),
		last: &survey{}, sightings: r.borrowedSightings(), oomKills: r.meter.OOMKills,
	}
	d.adopt(r.settings)
	d.pass(ctx, occasion{periodic: true})
	d.Supervisor.Ready()
	for ctx.Err() == nil {
		d.turn(ctx)
	}
	return nil
}

// turn reads headroom, runs a pass if the clock or the reading calls for one, and rests.
func (d *daemon) turn(ctx context.Context) {
	began := time.Now()
	d.poll()
	if occasion, in := d.pace.next(time.Now()); in == 0 {
		d.pass(ctx, occasion)
	}

	_, rest := d.pace.next(time.Now())
	rest = min(rest, pressure.NextPoll(d.pace.scopes))
	meant := time.Since(began) + rest
	select {
	case <-ctx.Done():
	case settings := <-d.Reload:
		d.adopt(settings)
	case process := <-d.vigil.ended:
		d.release(process)
	case <-time.After(rest):
	}
	if gap, lost := lostTime(began, time.Now(), meant); lost {
		d.wake(gap)
	}
}

// poll is the cheap reading between surveys.
func (d *daemon) poll() {
	d.Supervisor.Progress()
	scopes, err := d.meter.Read(d.last.groups(), d.budgetUsed(d.last))
	paused := d.shelf.Paused()
	d.pace.observe(time.Now(), scopes, paused)

	d.narrator.problem("memory", err)
	d.narrator.pause(paused)
	d.narrator.levels(scopes)
	d.Metrics.SetScopes(scopes)
	d.Metrics.SetPaused(paused)
	for _, event := range d.events() {
		d.Metrics.Observe(event)
	}
}

func (d *daemon) adopt(settings Settings) {
	d.settings, d.meter = settings, pressure.NewMeter(settings.Pressure.Settings)
	d.pace.set(time.Now(), settings)
	d.narrator.settings(settings, d.DryRun)
}

// wake follows a sleep or a step of the clock, after which every session looks
// as if it had been idle and quiet for all that time.
func (d *daemon) wake(gap time.Duration) {
	for i := range d.sightings {
		d.sightings[i].Samples = nil
	}
	d.pace.wake(time.Now())
	d.log.Infof("the clock jumped by %v; nothing is parked for %v unless memory is critical", gap.Round(time.Second), wakeGrace)
}
