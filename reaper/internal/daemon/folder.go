package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/world"
)

// folderPoll is how often the state folder is looked at for what commands have left there.
// Waking up is much of what the daemon costs at rest, and each park asks about "auto off" itself.
const folderPoll = 2 * time.Second

// folder is the daemon's claim on the state folder. Once the loop runs, the folder's
// watcher alone uses it.
type folder struct {
	unlock func()
	renew  func() (deleted bool, err error)
	paused bool
	events func() []shelf.Event
}

func claimFolder(ctx context.Context, w *world.World) (*folder, error) {
	f := &folder{paused: w.Store.Paused(), events: w.Store.Follow()}
	var err error
	f.unlock, f.renew, err = w.Store.Claim(ctx)
	if errors.Is(err, shelf.ErrLocked) {
		if pid := w.Store.Snapshot().Daemon.PID; pid != 0 {
			return nil, fmt.Errorf("%w (pid %d) for %s", ErrRunning, pid, w.Store.Dir())
		}
		return nil, fmt.Errorf("%w for %s", ErrRunning, w.Store.Dir())
	}
	return f, err
}

// watchFolder tells the loop of "reaper auto" and of what commands have logged, and
// makes the folder again if it is deleted, paused as it was.
func (d *daemon) watchFolder(ctx context.Context, w *world.World, f *folder) event {
	// Deleting the folder takes a while, and must not pass for "auto on" meanwhile.
	wasOn := !f.paused
	for world.Sleep(ctx, folderPoll) == nil {
		on := !w.Store.Paused()
		remade, err := f.renew()
		if remade && f.paused {
			on, err = false, errors.Join(err, w.Store.SetPaused(true))
		}
		paused := !on || f.paused && !wasOn
		changed, events := paused != f.paused, f.events()
		if f.paused, wasOn = paused, on; !changed && !remade && err == nil && len(events) == 0 {
			continue
		}
		d.events <- func() {
			d.log.problem("state folder", err)
			for _, e := range events {
				d.Metrics.Observe(e)
			}
			if changed {
				d.setPaused(paused)
			}
			if remade && err == nil {
				d.w.Log.Warnf("the state folder %s was deleted, and has been made again", w.Store.Dir())
				d.publish()
			}
		}
	}
	return nil
}

func (d *daemon) setPaused(paused bool) {
	if d.paused = paused; paused {
		d.parks.pool.Drop()
	}
	d.pace.Observe(time.Now(), d.scopes, paused)
	d.log.pause(paused)
	d.Metrics.SetPaused(paused)
	d.resample()
}
