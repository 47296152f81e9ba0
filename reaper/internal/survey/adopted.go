package survey

import (
	"slices"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

// Adopted returns the processes that may have outlived their parents. With
// tmux_sockets, they are those that were started under one of these servers.
func (m *Machine) Adopted() (adopted []proctree.Detail) {
	for _, p := range m.w.Processes.Adopted(m.Table) {
		detail := m.Describe(p)
		if socket, _ := tmuxctl.Current(detail.Getenv); m.w.MayTouch(socket) {
			adopted = append(adopted, detail)
		}
	}
	return adopted
}

// identifyServices finds the agents' daemons that have outlived the panes that started them.
func (m *Machine) identifyServices() {
	for _, p := range m.Adopted() {
		m.details[p.PID] = p
		if slices.ContainsFunc(m.w.Agents, func(kind agent.Agent) bool { return kind.Identify(p) == agent.Service }) {
			m.Identify(m.w.Agents, m.Table.Tree(p.PID))
		}
	}
}

// Describe returns a process's details. Unlike describe it keeps none, so it may be
// called by several workers once the survey is over.
func (m *Machine) Describe(p proctree.Process) proctree.Detail {
	if detail, known := m.details[p.PID]; known {
		return detail
	}
	return m.w.Processes.Describe(p)
}

// StartedUnder returns the socket of the tmux server that a process of the survey,
// or the nearest above it, was started under. That server may have gone.
func (m *Machine) StartedUnder(p proctree.Process) string {
	for _, p := range append([]proctree.Process{p}, m.Table.Ancestors(p.PID)...) {
		if socket, _ := tmuxctl.Current(m.details[p.PID].Getenv); socket != "" {
			return socket
		}
	}
	return ""
}
