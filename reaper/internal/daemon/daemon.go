// Package daemon is the event loop. One goroutine owns the state and only selects:
// whatever can wait on tmux, a disk or another program is a worker, which hands
// the loop its result.
package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Options connect the daemon to whatever runs it.
type Options struct {
	// DryRun decides and logs, and changes no pane and no record.
	DryRun  bool
	Version string
	Metrics *metrics.Metrics
	// Serving returns the address at which Metrics is served, or "".
	Serving    func() string
	Supervisor Supervisor
	// Reload brings new settings.
	Reload <-chan model.Settings
	// BrakeGuard is a command that calls GuardBrake. Without one there is no brake.
	BrakeGuard []string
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

// event is a worker's result, as what the loop is to do about it.
type event func()

// daemon is the loop's state. No worker reads or writes it.
type daemon struct {
	Options
	w    *world.World
	self proctree.ID
	log  *onceLog
	pace policy.Pace

	events  chan event
	workers int

	sampler sampler
	scopes  []pressure.Scope
	paused  bool

	pass    pass
	parks   parks
	tracker tracker
	braking braking
	reasons reasons
	sweeper sweeper
}

// Run is the daemon. It returns once ctx is done and any park in flight has finished.
func Run(ctx context.Context, w *world.World, options Options) error {
	folder, err := claimFolder(ctx, w)
	if err != nil {
		return err
	}
	defer folder.unlock()
	self, err := w.Processes.Lookup(w.Processes.Self())
	if err != nil {
		return err
	}

	d := &daemon{
		Options: options, w: w, self: self.ID, log: newOnceLog(w.Log), events: make(chan event),
		sampler: sampler{poke: make(chan struct{}, 1)}, paused: folder.paused,
		pass: pass{last: &survey.Survey{}, answers: answers{}, oomKills: w.Meter.OOMKills}, parks: newParks(), tracker: recall(w),
	}
	d.startBrake(ctx)
	d.adopt(w)
	d.log.pause(d.paused)
	d.Metrics.SetPaused(d.paused)
	d.aim()
	d.work(func() event { return d.sample(ctx) })
	d.work(func() event { return d.watchFolder(ctx, w, folder) })
	d.loop(ctx)
	return nil
}

func (d *daemon) loop(ctx context.Context) {
	due := time.NewTimer(0)
	defer due.Stop()
	for done := ctx.Done(); done != nil || d.workers > 0 || d.parks.pool.Busy(); {
		select {
		case apply := <-d.events:
			apply()
		case outcome := <-d.parks.pool.Ended:
			d.parked(ctx, outcome)
		case settings := <-d.Reload:
			d.adopt(d.w.With(settings))
		case <-due.C:
		case <-done:
			done = nil
			d.parks.pool.Drop()
		}
		d.aim()
		if in, idle := d.startPassIfDue(ctx); idle {
			due.Reset(in)
		} else {
			due.Stop()
		}
	}
}

// work runs do beside the loop, and then on the loop the event that it returns, if any.
func (d *daemon) work(do func() event) {
	d.workers++
	go func() {
		apply := do()
		d.events <- func() {
			if d.workers--; apply != nil {
				apply()
			}
		}
	}()
}

func (d *daemon) adopt(w *world.World) {
	d.w, d.braking.meter = w, w.Growers.Meter(w.Settings.Pressure.Settings)
	d.pace.Set(time.Now(), w.Settings)
	d.log.settings(w.Settings, d.DryRun)
	// The last survey's verdicts were made under other settings.
	d.pass.outdate(time.Now())
	d.resample()
}

// wake follows a sleep or a step of the clock, after which every session looks
// as if it had been idle and quiet for all that time.
func (d *daemon) wake(gap time.Duration) {
	d.tracker.forgetBaselines()
	d.pass.outdate(time.Now())
	d.pace.Wake(time.Now())
	d.w.Log.Infof("the clock jumped by %v; nothing is parked for %v unless memory is critical", gap.Round(time.Second), policy.WakeGrace)
}
