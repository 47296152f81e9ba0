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
	// Panes lists a server's live panes, less those that opt out. It alone may be slow.
	Panes(ctx context.Context, socket string) ([]Pane, error)
	Processes() (*proctree.Table, error)
	Lookup(pid int) (proctree.Process, error)
	// Memory is what a process's exit would free.
	Memory(proctree.ID) (int64, error)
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

// Pane is a pane whose processes may be paused.
type Pane struct {
	tmuxctl.Ref
	Target string
	TTY    string
	// Root is the pid of its first process.
	Root int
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
