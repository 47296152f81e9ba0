package reaper

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

// machine is one snapshot of the processes, and one listing of each tmux server.
type machine struct {
	table   *proctree.Table
	details map[int]proctree.Detail
	// roles holds the processes that are an agent's sessions or services.
	roles map[int]role
	// servers is by socket, and panes by the pid of their first process.
	servers map[string]listing
	panes   map[int]tmuxctl.Pane
}

type role struct {
	agent.Role
	kind agent.Agent
}

type listing struct {
	panes []tmuxctl.Pane
	err   error
}

func newMachine() (*machine, error) {
	table, err := proctree.Snapshot()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	return &machine{
		table:   table,
		details: map[int]proctree.Detail{},
		roles:   map[int]role{},
		servers: map[string]listing{},
		panes:   map[int]tmuxctl.Pane{},
	}, nil
}

// discover finds the agents' processes and their tmux servers. It also lists the
// servers at sockets, on which there may be parked panes and no agent.
func (r *Reaper) discover(ctx context.Context, sockets []string) (*machine, error) {
	m, err := newMachine()
	if err != nil {
		return nil, err
	}
	if only := r.settings.Survey.TmuxSockets; len(only) > 0 {
		m.list(ctx, only)
		for pid := range m.panes {
			m.identify(r.agents, m.table.Tree(pid))
		}
		return m, nil
	}
	m.identify(r.agents, m.table.All())
	for pid := range m.roles {
		if socket := m.socketOf(pid); socket != "" {
			sockets = append(sockets, socket)
		}
	}
	m.list(ctx, sockets)
	return m, nil
}

func (m *machine) describe(p proctree.Process) proctree.Detail {
	detail, known := m.details[p.PID]
	if !known {
		detail = proctree.Describe(p)
		m.details[p.PID] = detail
	}
	return detail
}

func (m *machine) identify(agents []agent.Agent, processes []proctree.Process) {
	for _, p := range processes {
		for _, kind := range agents {
			if !p.Mine || p.TTY == 0 && p.Name != kind.Traits().Name {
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
func (m *machine) socketOf(pid int) (socket string) {
	self, _ := m.table.Get(pid)
	for _, p := range append([]proctree.Process{self}, m.table.Ancestors(pid)...) {
		// A program may have changed $TMUX for its children, but the server's own child
		// has the true one. macOS hides the environment of its shells: there, the next best.
		if detail := m.describe(p); len(detail.Env) > 0 {
			socket, _ = tmuxctl.Current(detail.Getenv)
		}
		if server, alive := m.table.Get(p.Parent); socket != "" && alive && isTmux(server) {
			if !filepath.IsAbs(socket) {
				socket = filepath.Join(m.describe(server).Dir, socket)
			}
			return socket
		}
	}
	return ""
}

// list asks the servers all at once, so that one that hangs costs one deadline.
func (m *machine) list(ctx context.Context, sockets []string) {
	sockets = slices.Compact(slices.Sorted(slices.Values(sockets)))
	listings := make([]listing, len(sockets))
	var wg sync.WaitGroup
	for i, socket := range sockets {
		wg.Go(func() { listings[i].panes, listings[i].err = tmuxctl.Panes(ctx, socket, paneOptions...) })
	}
	wg.Wait()
	for i, socket := range sockets {
		m.servers[socket] = listings[i]
		for _, pane := range listings[i].panes {
			if _, listed := m.panes[pane.PID]; !listed && !pane.Dead {
				m.panes[pane.PID] = pane
			}
		}
	}
}

// failures returns what went wrong with servers that do seem to be there.
func (m *machine) failures() (errs []error) {
	for socket, server := range m.servers {
		if server.err != nil && !errors.Is(server.err, tmuxctl.ErrNoServer) {
			errs = append(errs, fmt.Errorf("%s: %w", socket, server.err))
		}
	}
	return errs
}

// roots returns the first process of each session and service.
func (m *machine) roots() (roots []proctree.Process) {
	for pid, found := range m.roles {
		p, _ := m.table.Get(pid)
		if launched := found.Role == agent.Interactive && m.roles[p.Parent] == found; !launched {
			roots = append(roots, p)
		}
	}
	slices.SortFunc(roots, func(a, b proctree.Process) int { return a.PID - b.PID })
	return roots
}

// tree returns root and its descendants, less the services among them and the
// branch that begins at the pid without.
func (m *machine) tree(root proctree.Process, without int) (tree []proctree.Detail) {
	cut := map[int]bool{without: true}
	for _, p := range m.table.Tree(root.PID) {
		if p.PID != root.PID && (cut[p.PID] || cut[p.Parent] || m.roles[p.PID].Role == agent.Service) {
			cut[p.PID] = true
			continue
		}
		tree = append(tree, m.describe(p))
	}
	return tree
}

// paneOf returns the pane whose terminal p is on, and p's parents within it.
func (m *machine) paneOf(p proctree.Process) (pane tmuxctl.Pane, parents []proctree.Detail, found bool) {
	pane, found = m.panes[p.PID]
	for _, parent := range m.table.Ancestors(p.PID) {
		// Another terminal in between is an editor's, or another multiplexer's.
		if found || parent.TTY != p.TTY {
			break
		}
		parents = append(parents, m.describe(parent))
		pane, found = m.panes[parent.PID]
	}
	return pane, parents, found
}

// find returns the pane that ref names. With ErrPaneGone it is known to be gone,
// and with any other error nothing is known.
func (m *machine) find(ref tmuxctl.Ref) (tmuxctl.Pane, error) {
	server, asked := m.servers[ref.Server.Socket]
	if !asked {
		return tmuxctl.Pane{}, fmt.Errorf("%s is not among the sockets that reaper may use", ref.Server.Socket)
	}
	if i := slices.IndexFunc(server.panes, func(p tmuxctl.Pane) bool { return p.Ref == ref }); i >= 0 {
		return server.panes[i], nil
	}
	return tmuxctl.Pane{}, whyMissing(ref, server.err)
}

// whyMissing sharpens the error of a call that did not find a pane. A server
// can outlive its socket, and its panes are then only out of reach.
func whyMissing(ref tmuxctl.Ref, err error) error {
	if err == nil || errors.Is(err, tmuxctl.ErrNoServer) && !serverRuns(ref.Server) {
		return tmuxctl.ErrPaneGone
	}
	return err
}

func serverRuns(server tmuxctl.Server) bool {
	p, err := proctree.Lookup(server.PID)
	return err == nil && isTmux(p)
}

func isTmux(p proctree.Process) bool { return strings.HasPrefix(p.Name, "tmux") }

// lookAt reads a pane afresh, with the options that reaper heeds.
func lookAt(ctx context.Context, ref tmuxctl.Ref) (tmuxctl.Look, error) {
	look, err := ref.Look(ctx, paneOptions...)
	if err != nil {
		return look, whyMissing(ref, err)
	}
	return look, nil
}
