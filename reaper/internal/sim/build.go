package sim

import (
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/pause"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Build is make, in a pane of its own, with one worker that grows.
type Build struct {
	Job
	pane   *pane
	worker *process
	// leastFree is the least memory that it ever left, and lost how long it was paused.
	leastFree int64
	lost      time.Duration
	finished  bool
}

// Job is what a build does: it takes Size bytes at Rate a second, and then exits.
type Job struct {
	Size, Rate int64
	// Scoped gives its pane a cgroup that can be frozen. Without that or Traceable, it takes signals.
	Scoped, Traceable bool
}

const buildStep = 20 * time.Millisecond

func (m *Machine) startBuild(job Job) *Build {
	s := m.serverAt(sockets[0])
	b := &Build{Job: job, pane: s.newPane(), leastFree: totalMemory}
	b.pane.root = m.spawn("make", s.process, b.pane)
	b.worker = m.spawn("cc", b.pane.root, b.pane)
	b.pane.root.build, b.worker.build = b, b
	m.builds = append(m.builds, b)
	m.say("make", "starts in %s: %+v", b.pane, job)
	m.after(buildStep, b.grow)
	return b
}

func (b *Build) grow() {
	m, worker := b.pane.server.m, b.worker
	switch {
	case worker.gone || b.pane.gone || worker.memory == b.Size || m.ctx.Err() != nil:
		b.finished = !worker.gone && worker.memory == b.Size
		m.say("make", "ends with %d MiB", worker.memory>>20)
		m.exit(worker)
		b.pane.close()
		return
	case worker.heldBy != nil:
		b.lost += buildStep
		m.checkPause(worker)
	default:
		worker.memory = min(worker.memory+b.Rate/int64(time.Second/buildStep), b.Size)
		b.leastFree = min(b.leastFree, totalMemory-m.used())
	}
	m.after(buildStep, b.grow)
}

func (b *Build) isPaused() bool { return !b.worker.gone && b.worker.heldBy != nil }

// growers is the panes' processes, as one daemon's brake sees them. Only its
// readings and scans take time: it makes the other calls in no fixed order.
type growers struct{ *Reaper }

// inPane is seen, with the session and the process group.
func (p *process) inPane() proctree.Process {
	seen := p.seen()
	if seen.Session = p.id.PID; p.pane != nil {
		seen.Session = p.pane.root.id.PID
	}
	if p.build != nil {
		seen.Group, seen.Foreground, seen.Stopped = seen.Session, seen.Session, p.heldBy != nil
	}
	return seen
}

func (g growers) Meter(pressure.Settings) world.Meter { return g }
func (growers) OOMKills() (uint64, error)             { return 0, nil }

func (g growers) Read([]pressure.Group, int64) ([]pressure.Scope, error) {
	return fetch(g.Reaper, "gauge", func() ([]pressure.Scope, error) { return g.m.scopes(), nil })
}

func (g growers) Processes(servers []int) ([]world.Process, error) {
	return fetch(g.Reaper, "scan", func() (inside []world.Process, _ error) {
		for _, p := range g.m.processes {
			if slices.Contains(servers, p.id.PID) || p.pane != nil && slices.Contains(servers, p.pane.server.id.PID) {
				inside = append(inside, world.Process{Process: p.inPane(), Memory: p.memory})
			}
		}
		return inside, nil
	})
}

// on runs do on a process, unless that or the daemon has gone.
func (g growers) on(pid int, do func(*process)) (err error) {
	g.m.Do(func() {
		if p := g.m.byPID(pid); p != nil && !g.dead {
			do(p)
		} else {
			err = proctree.ErrGone
		}
	})
	return err
}

func (g growers) Lookup(pid int) (seen proctree.Process, err error) {
	err = g.on(pid, func(p *process) { seen = p.inPane() })
	return seen, err
}

func (g growers) Role(seen proctree.Process) (role world.Role) {
	_ = g.on(seen.PID, func(p *process) { // one that has gone is ordinary
		if p.agent != nil {
			role = world.Agent
		} else if p.pane == nil {
			role = world.Essential
		}
	})
	return role
}

func (growers) Group(int) pressure.Group                  { return "" }
func (growers) CanTrace() bool                            { return true }
func (growers) Signs(int) (pause.Signs, error)            { return pause.Signs{}, nil }
func (growers) SetOOMScore(proctree.ID, int) (int, error) { return 0, nil }
func (g growers) Pauser([]string) world.Pauser            { return &pauser{Reaper: g.Reaper} }

func (g growers) PaneScope(pid int) (dir string, members []int) {
	_ = g.on(pid, func(p *process) { // one that has gone has none
		if b := p.build; b != nil && b.Scoped {
			dir, members = b.pane.tty, []int{b.pane.root.id.PID, b.worker.id.PID}
		}
	})
	return dir, members
}

func (g growers) Kill(id proctree.ID) error {
	return g.on(id.PID, func(p *process) {
		if g.m.say(g.name, "kills %s %d", p.name, id.PID); p.id == id {
			g.m.checkBraked(p)
			g.m.exit(p)
		}
	})
}
