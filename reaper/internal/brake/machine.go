package brake

import (
	"context"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/pause"
	"github.com/reaper/reaper/tmuxctl"
)

// Machine is all that the brake asks of the outside, but for pausing.
type Machine interface {
	// Panes lists a server's panes. It alone may be slow, and is called beside the rest.
	Panes(context.Context, tmuxctl.Server) ([]Pane, error)
	// Processes returns those with these pids and all below them, in order of pid.
	// What changes without a change in size, such as Stopped, may be out of date.
	Processes(servers []int) ([]Process, error)
	Lookup(pid int) (proctree.Process, error)
	Role(proctree.Process) Role
	Group(pid int) pressure.Group
	// These three are as in package pause.
	CanTrace() bool
	PaneScope(pid int) (dir string, members []int)
	Signs(pid int) (pause.Signs, error)
	// SetOOMScore sets a process's oom_score_adj, and returns what it was.
	SetOOMScore(id proctree.ID, adjustment int) (former int, err error)
	Kill(proctree.ID) error
}

// Pauser is a [pause.Pauser].
type Pauser interface {
	Prepare() error
	Freeze(dir string) error
	Trace([]proctree.ID) (traced []proctree.ID, err error)
	Stop(proctree.ID) error
	Renew() error
	Release() error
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
