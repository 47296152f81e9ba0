package survey

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// Machine is one snapshot of the processes, and one listing of each tmux server.
type Machine struct {
	w       *world.World
	Table   *proctree.Table
	details map[int]proctree.Detail
	// roles holds the processes that are an agent's sessions or services.
	roles map[int]role
	// Servers is by socket, and panes by the pid of their first process.
	Servers map[string]Listing
	panes   map[int]tmuxctl.Pane
}

type role struct {
	agent.Role
	kind agent.Agent
}

// Listing is what a tmux server said of its panes.
type Listing struct {
	Panes []tmuxctl.Pane
	Err   error
}

// NewMachine reads the processes, and asks no tmux server.
func NewMachine(w *world.World) (*Machine, error) {
	table, err := w.Processes.Snapshot()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	return &Machine{
		w:       w,
		Table:   table,
		details: map[int]proctree.Detail{},
		roles:   map[int]role{},
		Servers: map[string]Listing{},
		panes:   map[int]tmuxctl.Pane{},
	}, nil
}

// Discover finds the agents' processes and their tmux servers. It also lists the
// servers at sockets, on which there may be parked panes and no agent.
func Discover(ctx context.Context, w *world.World, sockets []string) (*Machine, error) {
	m, err := NewMachine(w)
	if err != nil {
		return nil, err
	}
	if only := w.Settings.Survey.TmuxSockets; len(only) > 0 {
		m.list(ctx, only)
		for _, pid := range slices.Sorted(maps.Keys(m.panes)) {
			m.Identify(w.Agents, m.Table.Tree(pid))
		}
		m.identifyServices()
		return m, nil
	}
	m.Identify(w.Agents, m.Table.All())
	for _, pid := range slices.Sorted(maps.Keys(m.roles)) {
		if socket := m.socketOf(pid); socket != "" {
			sockets = append(sockets, socket)
		}
	}
	m.list(ctx, sockets)
	return m, nil
}

func (m *Machine) describe(p proctree.Process) proctree.Detail {
	detail, known := m.details[p.PID]
	if !known {
		detail = m.w.Processes.Describe(p)
		m.details[p.PID] = detail
	}
	return detail
}

// Identify finds which of the processes belong to the agents.
func (m *Machine) Identify(agents []agent.Agent, processes []proctree.Process) {
	for _, p := range processes {
		for _, kind := range agents {
			if !p.Mine || p.TTY == 0 && p.Session != p.PID && p.Name != kind.Traits().Name {
				continue
			}
			if found := kind.Identify(m.describe(p)); found != agent.Stranger {
				m.roles[p.PID] = role{found, kind}
				break
			}
		}
	}
}

// socketOf returns the socket of the tmux server that a process runs under. It
// asks the process, not reaper's environment, so every server is found wherever
// its socket is.
func (m *Machine) socketOf(pid int) (socket string) {
	self, _ := m.Table.Get(pid)
	for _, p := range append([]proctree.Process{self}, m.Table.Ancestors(pid)...) {
		// A program may have changed $TMUX for its children, but the server's own child
		// has the true one. macOS hides the environment of its shells: there, the next best.
		if detail := m.describe(p); len(detail.Env) > 0 {
			socket, _ = tmuxctl.Current(detail.Getenv)
		}
		if server, alive := m.Table.Get(p.Parent); socket != "" && alive && world.IsTmux(server) {
			if !filepath.IsAbs(socket) {
				socket = filepath.Join(m.describe(server).Dir, socket)
			}
			return socket
		}
	}
	return ""
}

// list asks the servers all at once, so that one that hangs costs one deadline.
func (m *Machine) list(ctx context.Context, sockets []string) {
	sockets = slices.Compact(slices.Sorted(slices.Values(sockets)))
	listings := make([]Listing, len(sockets))
	var wg sync.WaitGroup
	for i, socket := range sockets {
		wg.Go(func() { listings[i].Panes, listings[i].Err = m.w.Terminal.Panes(ctx, socket) })
	}
	wg.Wait()
	for i, socket := range sockets {
		m.Servers[socket] = listings[i]
		for _, pane := range listings[i].Panes {
			if _, listed := m.panes[pane.PID]; !listed && !pane.Dead {
				m.panes[pane.PID] = pane
			}
		}
	}
}

// failures returns what went wrong with servers that do seem to be there.
func (m *Machine) failures() (errs []error) {
	for _, socket := range slices.Sorted(maps.Keys(m.Servers)) {
		if server := m.Servers[socket]; server.Err != nil && !errors.Is(server.Err, tmuxctl.ErrNoServer) {
			errs = append(errs, fmt.Errorf("%s: %w", socket, server.Err))
		}
	}
	return errs
}

// Roots returns the first process of each session and service.
func (m *Machine) Roots() (roots []proctree.Process) {
	for pid, found := range m.roles {
		p, _ := m.Table.Get(pid)
		if launched := found.Role == agent.Interactive && m.roles[p.Parent] == found; !launched {
			roots = append(roots, p)
		}
	}
	slices.SortFunc(roots, func(a, b proctree.Process) int { return a.PID - b.PID })
	return roots
}

// Tree returns root and its descendants, less the services among them and the
// branch that begins at the pid without.
func (m *Machine) Tree(root proctree.Process, without int) (tree []proctree.Detail) {
	cut := map[int]bool{without: true}
	for _, p := range m.Table.Tree(root.PID) {
		if p.PID != root.PID && (cut[p.PID] || cut[p.Parent] || m.roles[p.PID].Role == agent.Service) {
			cut[p.PID] = true
			continue
		}
		tree = append(tree, m.describe(p))
	}
	return tree
}

// TargetOf returns the tmux target of the pane that a process runs in, or "".
func (m *Machine) TargetOf(pid int) string {
	process, _ := m.Table.Get(pid)
	pane, _, _ := m.paneOf(process)
	return pane.Target
}

// paneOf returns the pane whose terminal p is on, and p's parents within it.
func (m *Machine) paneOf(p proctree.Process) (pane tmuxctl.Pane, parents []proctree.Detail, found bool) {
	pane, found = m.panes[p.PID]
	for _, parent := range m.Table.Ancestors(p.PID) {
		// Another terminal in between is an editor's, or another multiplexer's.
		if found || parent.TTY != p.TTY {
			break
		}
		parents = append(parents, m.describe(parent))
		pane, found = m.panes[parent.PID]
	}
	return pane, parents, found
}

// Find returns the pane that ref names. With ErrPaneGone it is known to be gone,
// and with any other error nothing is known.
func (m *Machine) Find(ref tmuxctl.Ref) (tmuxctl.Pane, error) {
	server, asked := m.Servers[ref.Server.Socket]
	if !asked {
		return tmuxctl.Pane{}, fmt.Errorf("%s is not among the sockets that reaper may use", ref.Server.Socket)
	}
	if i := slices.IndexFunc(server.Panes, func(p tmuxctl.Pane) bool { return p.Ref == ref }); i >= 0 {
		return server.Panes[i], nil
	}
	return tmuxctl.Pane{}, m.w.WhyMissing(ref, server.Err)
}

// Silent reports whether a tmux server that is there gave no answer.
func (m *Machine) Silent() bool {
	for _, server := range m.Servers {
		if server.Err != nil && !errors.Is(server.Err, tmuxctl.ErrNoServer) {
			return true
		}
	}
	return false
}
