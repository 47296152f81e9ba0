package sim

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/orphans"
	"github.com/reaper/reaper/reaper/internal/world"
)

const (
	onEvidence = "only a recorded helper of a dead session is ended unasked"
	// markVariable holds the id of the session that started a process.
	markVariable = "AGENT_SESSION"
)

// startChildren gives an agent that has just started the processes of its habits.
func (a *agentProcess) startChildren() {
	start := func(name string, parent *process) *process {
		p := a.m.spawn(name, parent, nil)
		p.origin, p.memory, p.stubborn = a, 1<<20, p.id.PID%2 == 0
		return p
	}
	if a.Helper || a.Shares {
		a.helper = start("helper", a.process)
		a.helper.listens = a.Shares
	}
	if a.Detaches {
		a.job = start("helper", nil) // a name is no evidence
	}
}

// dropHelper has a helper exit by itself, and another program of its name take its pid.
func (a *agentProcess) dropHelper() {
	if a == nil || a.helper == nil || a.helper.gone {
		return
	}
	a.m.exit(a.helper)
	var others []*process
	for a.m.byPID(a.helper.id.PID) == nil {
		others = append(others, a.m.spawn("helper", nil, nil))
	}
	for _, p := range others[:len(others)-1] {
		a.m.exit(p)
	}
	a.m.say(a.ID, "its helper exits, and a stranger has the pid %d", a.helper.id.PID)
}

func (a *agentProcess) servers() []proctree.ID {
	if a.helper == nil || a.helper.gone {
		return nil
	}
	return []proctree.ID{a.helper.id}
}

func (fakeAgent) Mark(p proctree.Detail) (mark agent.Mark, found bool) {
	mark.ID = p.Getenv(markVariable)
	return mark, mark.ID != ""
}

func (p *process) environment() []string {
	if p.origin != nil {
		return append([]string{markVariable + "=" + p.origin.ID}, p.origin.pane.server.env...)
	}
	if p.pane != nil {
		return p.pane.server.env
	}
	return nil
}

func (kernel) Adopted(table *proctree.Table) []proctree.Process {
	return slices.DeleteFunc(table.All(), func(p proctree.Process) bool { return p.Parent != 1 })
}

func (k kernel) Listens(id proctree.ID) (bool, error) {
	return fetch(k.Reaper, about("sockets of", id.PID), func() (bool, error) {
		if p := k.m.byID(id); p != nil {
			return p.listens, nil
		}
		return false, proctree.ErrGone
	})
}

// noteRecorded is called as a snapshot reaches the disk.
func (m *Machine) noteRecorded(families []shelf.Family) {
	for _, f := range families {
		for _, id := range f.Helpers {
			if p := m.byID(id); p != nil {
				p.recorded = true
			}
		}
	}
}

// checkOrphan is called for a signal that no park accounts for.
func (r *Reaper) checkOrphan(p *process) {
	m, a := r.m, p.origin
	// What changed just before the signal may have come after the last look.
	lately := func(at time.Time) bool { return time.Since(at) < 5*time.Second }
	liveBefore := func(s *Session) bool { return s.running != nil && s.running.process.started.Before(a.endedAt) }
	switch {
	case a == nil || a.ending == "":
		m.breaks(onEvidence, "%s %d was left by no dead session", p.name, p.id.PID)
	case strings.HasPrefix(r.name, "end "+strconv.Itoa(p.id.PID)+"#"):
	case p != a.helper || !p.recorded || !r.daemon:
		m.breaks(onEvidence, "%s has no record of %s %d", r.name, p.name, p.id.PID)
	case m.Settings.Orphans.Grace == 0 || time.Since(a.endedAt) < m.Settings.Orphans.Grace:
		m.breaks(onEvidence, "%s %d had no grace", p.name, p.id.PID)
	case p.listens && slices.ContainsFunc(m.sessions, liveBefore):
		m.breaks(onEvidence, "%s %d is shared", p.name, p.id.PID)
	case !m.disk.pausedAt.IsZero() && !lately(m.disk.pausedAt):
		m.breaks(onEvidence, "%s %d was ended under auto off", p.name, p.id.PID)
	}
}

// EndOrphan starts "reaper orphans --end PID".
func (m *Machine) EndOrphan(pid int) *Reaper {
	return m.Start("end "+strconv.Itoa(pid), func(ctx context.Context, w *world.World) error {
		_, err := orphans.End(ctx, w, []int{pid})
		return err
	})
}
