package world

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/pause"
)

// Growers is the panes' processes, as the brake needs them. It is for one goroutine at a time.
type Growers interface {
	// Meter returns one for the brake alone, which must not wait for another's reading.
	Meter(pressure.Settings) Meter
	// Processes returns those with these pids and all below them, in order of pid.
	// What changes without a change in size, such as Stopped, may be out of date.
	Processes(servers []int) ([]Process, error)
	Lookup(pid int) (proctree.Process, error)
	Role(proctree.Process) Role
	Group(pid int) pressure.Group
	// SetOOMScore sets a process's oom_score_adj, and returns what it was.
	SetOOMScore(id proctree.ID, adjustment int) (former int, err error)
	Kill(proctree.ID) error

	// Package pause gives the contract of the rest.
	CanTrace() bool
	PaneScope(pid int) (dir string, members []int)
	Signs(pid int) (pause.Signs, error)
	Pauser(guard []string) Pauser
}

// Pauser is a [pause.Pauser].
type Pauser interface {
	Recover() error
	Prepare() error
	Freeze(dir string) error
	Trace([]proctree.ID) (traced []proctree.ID, err error)
	Stop(proctree.ID) error
	Renew() error
	Release(stayReady bool) error
}

// Process is a process, and the memory that its exit would free.
type Process struct {
	proctree.Process
	Memory int64
}

// Role is what a process is to the brake.
type Role int

// The roles.
const (
	Ordinary Role = iota
	// Agent is never paused or ended, though what it runs may be.
	Agent
	// Essential is tmux or reaper. Parks need them, and all that they run.
	Essential
)

// rolesLast is how long roles are remembered. Telling one reads several files.
const rolesLast = 20 * time.Second

// ownNames are those that reaper's commands run under.
var ownNames = []string{"reaper", "park", "parked"}

// growers is the real Growers.
type growers struct {
	census
	agents []agent.Agent
	// journal is the file in which pauses are noted.
	journal string

	roles      map[program]Role
	rolesSince time.Time
}

// program is a process until its next exec.
type program struct {
	proctree.ID
	name string
}

func (g *growers) Role(p proctree.Process) Role {
	if time.Since(g.rolesSince) >= rolesLast {
		g.roles, g.rolesSince = map[program]Role{}, time.Now()
	}
	role, known := g.roles[program{p.ID, p.Name}]
	if !known {
		role = g.identify(p)
		g.roles[program{p.ID, p.Name}] = role
	}
	return role
}

func (g *growers) identify(p proctree.Process) Role {
	if p.PID == os.Getpid() || IsTmux(p) || slices.Contains(ownNames, p.Name) {
		return Essential
	}
	// The name covers an agent that is no session, such as one that a script runs.
	if slices.ContainsFunc(g.agents, func(a agent.Agent) bool { return a.Traits().Name == p.Name }) {
		return Agent
	}
	if p.TTY != 0 && readsTerminal(p) {
		detail := proctree.Describe(p)
		if slices.ContainsFunc(g.agents, func(a agent.Agent) bool { return a.Identify(detail) != agent.Stranger }) || g.isWorker(detail) {
			return Agent
		}
	}
	return Ordinary
}

// isWorker reports whether p is a copy of an agent that a part of its daemon has started.
func (g *growers) isWorker(p proctree.Detail) bool {
	parent, err := proctree.Lookup(p.Parent)
	if err != nil || parent.TTY != 0 {
		return false
	}
	host := proctree.Describe(parent)
	return host.Exe == p.Exe && slices.ContainsFunc(g.agents, func(a agent.Agent) bool { return a.Identify(host) == agent.Service })
}

func (g *growers) Pauser(guard []string) Pauser { return pause.New(g.journal, guard) }

// brakeJournal places the journal in memory where it can: the build that is to be
// paused may be keeping the disk busy, or have filled it.
func brakeJournal(stateDir, runtimeDir string) string {
	if info, err := os.Stat(runtimeDir); err != nil || !info.IsDir() || !filepath.IsAbs(runtimeDir) {
		return filepath.Join(stateDir, "brake.jsonl")
	}
	return filepath.Join(runtimeDir, fmt.Sprintf("reaper-brake-%08x.jsonl", crc32.ChecksumIEEE([]byte(stateDir))))
}

func (*growers) Meter(settings pressure.Settings) Meter        { return pressure.NewMeter(settings) }
func (*growers) CanTrace() bool                                { return pause.CanTrace() }
func (*growers) Lookup(pid int) (proctree.Process, error)      { return proctree.Lookup(pid) }
func (*growers) Group(pid int) pressure.Group                  { return pressure.GroupOf(pid) }
func (*growers) PaneScope(pid int) (dir string, members []int) { return pause.PaneScope(pid) }
func (*growers) Signs(pid int) (pause.Signs, error)            { return pause.ReadSigns(pid) }
func (*growers) Kill(id proctree.ID) error                     { return id.Signal(syscall.SIGKILL) }
