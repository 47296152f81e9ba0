package reaper

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
)

// vigil tells the daemon as soon as a session ends. An agent's files may not say
// whether its user ended it or its terminal did, but the order of events does: a
// session that was exited leaves a tmux server behind.
type vigil struct {
	watched map[proctree.ID]bool
	ended   chan proctree.ID
}

// serverGrace is how much later than its agents a tmux server may go in a shutdown.
const serverGrace = 250 * time.Millisecond

func (v *vigil) watch(ctx context.Context, sightings []shelf.Sighting) {
	if v.ended == nil {
		v.watched, v.ended = map[proctree.ID]bool{}, make(chan proctree.ID)
	}
	maps.DeleteFunc(v.watched, func(process proctree.ID, _ bool) bool { return !process.Alive() })
	for _, sighting := range sightings {
		process := sighting.Process
		if sighting.WayBack == nil || v.watched[process] {
			continue
		}
		v.watched[process] = true
		go func() {
			if process.Wait(ctx) == nil && sleep(ctx, serverGrace) == nil {
				select {
				case v.ended <- process:
				case <-ctx.Done():
				}
			}
		}()
	}
}

// release forgets a session that has ended, and shelves it first if it was lost.
func (d *daemon) release(process proctree.ID) {
	i := slices.IndexFunc(d.sightings, func(s shelf.Sighting) bool { return s.Process == process })
	if i < 0 || d.DryRun {
		return
	}
	d.shelveIfLost(d.sightings[i])
	d.sightings = slices.Delete(d.sightings, i, i+1)
	snapshot := d.shelf.Snapshot()
	snapshot.Sightings = d.sightings
	d.narrator.problem("snapshot", d.shelf.Publish(snapshot))
}
