package sim

import (
	"context"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/world"
)

type process struct {
	id      proctree.ID
	name    string
	parent  *process
	pane    *pane
	started time.Time
	memory  int64
	// burn is the share of a core that it has used since it started.
	burn   float64
	exited chan struct{}
	gone   bool
	// agent is set for an agent's own process, and stubborn for a helper that ignores SIGTERM.
	agent    *agentProcess
	stubborn bool
	// build is set for make and its worker, and heldBy from heldAt until a pause ends.
	build  *Build
	heldBy *pauser
	heldAt time.Time
	// origin is the agent that started it, and recorded is set once a snapshot has named it as a helper.
	origin            *agentProcess
	listens, recorded bool
}

// spawn gives out the lowest free pid, so that pids are soon used again.
func (m *Machine) spawn(name string, parent *process, in *pane) *process {
	m.spawned++
	at := 0
	for at < len(m.processes) && m.processes[at].id.PID == firstPID+at {
		at++
	}
	p := &process{
		id:   proctree.ID{PID: firstPID + at, Start: m.spawned},
		name: name, parent: parent, pane: in, started: time.Now(), exited: make(chan struct{}),
	}
	m.processes = slices.Insert(m.processes, at, p)
	return p
}

const firstPID = 100

func (m *Machine) exit(p *process) {
	if !p.gone {
		p.gone = true
		close(p.exited)
		m.processes = slices.DeleteFunc(m.processes, func(other *process) bool { return other == p })
	}
}

func (m *Machine) byPID(pid int) *process {
	if i, found := slices.BinarySearchFunc(m.processes, pid, func(p *process, pid int) int { return p.id.PID - pid }); found {
		return m.processes[i]
	}
	return nil
}

func (m *Machine) byID(id proctree.ID) *process {
	if p := m.byPID(id.PID); p != nil && p.id == id {
		return p
	}
	return nil
}

func (p *process) seen() proctree.Process {
	seen := proctree.Process{ID: p.id, Parent: 1, Group: p.id.PID, Name: p.name, Mine: true, Started: p.started}
	if p.parent != nil && !p.parent.gone {
		seen.Parent = p.parent.id.PID
	}
	if p.pane != nil && !p.pane.gone {
		if seen.TTY = p.pane.device; p.pane.foreground() != nil {
			seen.Foreground = p.pane.foreground().id.PID
		}
	}
	seen.Stopped = p.agent != nil && (p.agent.suspended && !p.agent.inBackground || p.agent.stopped)
	return seen
}

// kernel is the processes and the memory, as one reaper sees them.
type kernel struct{ *Reaper }

func about(call string, pid int) string { return call + " " + strconv.Itoa(pid) }

func (k kernel) Self() int { return k.process.id.PID }

func (k kernel) Snapshot() (*proctree.Table, error) {
	return fetch(k.Reaper, "ps", func() (*proctree.Table, error) {
		processes := make([]proctree.Process, len(k.m.processes))
		for i, p := range k.m.processes {
			processes[i] = p.seen()
		}
		return proctree.NewTable(processes), nil
	})
}

func (k kernel) Lookup(pid int) (proctree.Process, error) {
	return fetch(k.Reaper, about("lookup", pid), func() (proctree.Process, error) {
		if p := k.m.byPID(pid); p != nil {
			return p.seen(), nil
		}
		return proctree.Process{}, proctree.ErrGone
	})
}

// Describe and Usage take no time: a survey makes a great many, and races with none.
func (k kernel) Describe(seen proctree.Process) (detail proctree.Detail) {
	k.m.Do(func() {
		detail.Process = seen
		if p := k.m.byID(seen.ID); p != nil {
			detail.Argv, detail.Exe, detail.Dir = []string{p.name}, "/bin/"+p.name, "/work"
			if detail.Env = p.environment(); p.agent != nil {
				detail.Stdin = proctree.StdinTerminal
			}
		}
	})
	return detail
}

func (k kernel) Usage(id proctree.ID) (usage proctree.Usage, err error) {
	k.m.Do(func() {
		if p := k.m.byID(id); p != nil {
			usage.Memory, usage.CPU = p.memory, time.Duration(p.burn*float64(time.Since(p.started)))
		} else {
			err = proctree.ErrGone
		}
	})
	return usage, err
}

func (k kernel) Alive(id proctree.ID) bool {
	return ask(k.Reaper, about("alive", id.PID), func() bool { return k.m.byID(id) != nil })
}

func (k kernel) Wait(ctx context.Context, id proctree.ID) error {
	p, err := fetch(k.Reaper, about("wait", id.PID), func() (*process, error) { return k.m.byID(id), nil })
	if p == nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-p.exited:
		return k.call(about("woken by", id.PID), func(dice) error { return nil })
	}
}

func (k kernel) Signal(id proctree.ID, signal syscall.Signal) error {
	return k.call(about("signal", id.PID), func(d dice) error {
		p := k.m.byID(id)
		if p == nil {
			return proctree.ErrGone
		}
		return k.mayCrash(d, func() error {
			k.m.say(k.name, "sends %s %d the signal %q", p.name, id.PID, signal)
			k.checkSignal(p, signal)
			switch {
			case p.agent != nil:
				p.agent.receive(input{keys: terminate, from: k.Reaper})
			case !p.stubborn || signal == syscall.SIGKILL:
				k.m.exit(p)
			}
			return nil
		})
	})
}

// The machine has 8 GiB, is low below 2 and critical below 1.
const (
	gibibyte    = 1 << 30
	totalMemory = 8 * gibibyte
)

func (m *Machine) used() int64 {
	used := m.build
	for _, p := range m.processes {
		used += p.memory
	}
	return used
}

// leave grows or shrinks the build until so much is free.
func (m *Machine) leave(free int64) {
	m.build += totalMemory - free - m.used()
	m.say("build", "leaves %d MiB free", free>>20)
}

func (k kernel) Meter(pressure.Settings) world.Meter { return k }
func (kernel) GroupOf(int) pressure.Group            { return "" }
func (kernel) Installed() int64                      { return totalMemory }
func (kernel) OOMKills() (uint64, error)             { return 0, nil }

func (k kernel) Read([]pressure.Group, int64) ([]pressure.Scope, error) {
	return fetch(k.Reaper, "measure", func() ([]pressure.Scope, error) {
		k.checkSampler()
		k.lastReading = time.Now()
		return k.m.scopes(), nil
	})
}

func (m *Machine) scopes() []pressure.Scope {
	s := pressure.Scope{
		Kind: pressure.Host, Name: "host", Sized: true, Refuses: true,
		Used: m.used(), Limit: totalMemory, ParkBelow: 2 * gibibyte, RefuseBelow: gibibyte,
	}
	for _, line := range []int64{s.ParkBelow, s.RefuseBelow} {
		if s.Headroom() < line {
			s.Level++
		}
	}
	return []pressure.Scope{s}
}
