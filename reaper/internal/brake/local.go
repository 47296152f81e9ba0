package brake

import (
	"context"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/pause"
	"github.com/reaper/reaper/tmuxctl"
)

// ownNames are those that reaper's commands run under.
var ownNames = []string{"reaper", "park", "parked"}

// local is the machine that reaper runs on.
type local struct {
	census
	agents []agent.Agent
	// roles holds what has been found out since rolesSince.
	roles      map[program]Role
	rolesSince time.Time
}

// program is a process until its next exec.
type program struct {
	proctree.ID
	name string
}

// Local returns this machine, on which these agents may be running.
func Local(agents []agent.Agent) Machine {
	return &local{agents: agents, roles: map[program]Role{}}
}

func (*local) Panes(ctx context.Context, server tmuxctl.Server) ([]Pane, error) {
	panes, err := tmuxctl.Panes(ctx, server.Socket, Option)
	return PanesOf(panes), err
}

func (l *local) Role(p proctree.Process) Role {
	if time.Since(l.rolesSince) >= baselineLasts {
		l.roles, l.rolesSince = map[program]Role{}, time.Now()
	}
	role, known := l.roles[program{p.ID, p.Name}]
	if !known {
		role = l.identify(p)
		l.roles[program{p.ID, p.Name}] = role
	}
	return role
}

func (l *local) identify(p proctree.Process) Role {
	if p.PID == os.Getpid() || strings.HasPrefix(p.Name, "tmux") || slices.Contains(ownNames, p.Name) {
		return Essential
	}
	// The name covers an agent that is no session, such as one that a script runs.
	if slices.ContainsFunc(l.agents, func(a agent.Agent) bool { return a.Traits().Name == p.Name }) {
		return Agent
	}
	if p.TTY != 0 && readsTerminal(p) {
		detail := proctree.Describe(p)
		if slices.ContainsFunc(l.agents, func(a agent.Agent) bool { return a.Identify(detail) != agent.Stranger }) {
			return Agent
		}
	}
	return Ordinary
}

func (*local) CanTrace() bool                                { return pause.CanTrace() }
func (*local) Lookup(pid int) (proctree.Process, error)      { return proctree.Lookup(pid) }
func (*local) Group(pid int) pressure.Group                  { return pressure.GroupOf(pid) }
func (*local) PaneScope(pid int) (dir string, members []int) { return pause.PaneScope(pid) }
func (*local) Signs(pid int) (pause.Signs, error)            { return pause.ReadSigns(pid) }
func (*local) Kill(id proctree.ID) error                     { return id.Signal(syscall.SIGKILL) }
