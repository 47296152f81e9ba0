package survey

import (
	"context"
	"errors"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// session places the process root on the machine, ready to be examined.
func (m *Machine) session(root proctree.Process, earlier shelf.Sighting) *model.Live {
	kind := m.roles[root.PID].kind
	s := &model.Live{Kind: kind, Agent: kind.Traits().Name, Sighting: earlier, Tree: m.Tree(root, 0)}
	s.Process = root.ID
	if pane, parents, found := m.paneOf(root); found {
		s.Pane, s.Parents = &pane, parents
	} else {
		s.Skips.Merge(m.whyNoPane(root))
	}
	return s
}

func (m *Machine) whyNoPane(root proctree.Process) (skips agent.Skips) {
	socket := m.socketOf(root.PID)
	switch err := m.Servers[socket].Err; {
	case errors.Is(err, tmuxctl.ErrNoServer):
		skips.Add(agent.NotInTmux, "its tmux server has lost its socket; SIGUSR1 makes the server create it again")
	case err != nil:
		skips.Add(agent.Unreadable, "its pane cannot be read: %v", err)
	case socket != "":
		skips.Add(agent.NotInTmux, "it is not on the terminal of a tmux pane")
	default:
		skips.Add(agent.NotInTmux, "it is not running in tmux")
	}
	return skips
}

// examine gives a session every reason to be left alone, apart from its screen's.
// The survey and the look before each key both come here.
func (m *Machine) examine(s *model.Live, now time.Time) {
	w, placing := m.w, s.Skips
	s.Session = s.Kind.Inspect(Input(w, s, now))
	s.Sighting.Memo = s.Session.Memo
	s.Cgroup = string(w.Memory.GroupOf(s.Process.PID))
	used := m.measure(s, now)
	if noteGrowth(s, now); s.InBackground {
		return // no other reason would matter, or could be lifted
	}
	s.Skips.Merge(placing)

	if !w.Settings.Agents[s.Agent].Park {
		s.Skips.Add(agent.Unsupported, "parking %s is turned off: set park = true under [agents.%[1]s]", s.Agent)
	}
	s.Limit = sessionLimit(w, s.Group())
	judgeCPU(s, used, w.Settings.Agents[s.Agent].CPUQuiet, w.Settings.Survey.Every)
	recall(s, w.Backoff(s.Process))
	if s.Pane != nil {
		heedPane(s)
		noteViewers(s, now)
	}
	completeLaunch(w, s, now)
}

// Input is what a session's agent is given to inspect it.
func Input(w *world.World, s *model.Live, now time.Time) agent.Input {
	return agent.Input{Tree: s.Tree, Helpers: w.Settings.Survey.Helpers, Caller: s.IsCaller(), Memo: s.Sighting.Memo, Now: now}
}

// recall takes account of attempts that did not end this process.
func recall(s *model.Live, backoff shelf.Backoff) {
	if backoff.At.IsZero() || s.LastActive.After(backoff.At) {
		// It has been used since, so it may be asked again.
		backoff.Question = nil
	} else {
		s.LastActive = backoff.LastActive
	}
	if question := backoff.Question; question != nil {
		s.Skips.Add(question.Code, "%s; it is not asked again until it has been used", question.Detail)
	}
	s.Backoff = backoff
}

// Reexamine looks at one session again, from its processes to its screen. The
// screen comes last, so that a key can follow at once. It returns proctree.ErrGone
// for a session that has ended.
func Reexamine(ctx context.Context, w *world.World, old *model.Live) (*model.Live, tmuxctl.Look, error) {
	var look tmuxctl.Look
	m, err := NewMachine(w)
	if err != nil {
		return nil, look, err
	}
	root, alive := m.Table.Get(old.Process.PID)
	if !alive || root.ID != old.Process {
		return nil, look, proctree.ErrGone
	}
	m.Identify(w.Agents, m.Table.Tree(root.PID))
	if m.roles[root.PID].kind != old.Kind {
		return nil, look, proctree.ErrGone
	}
	if old.Pane != nil {
		m.panes[old.Pane.PID] = *old.Pane
	}
	s := m.session(root, old.Sighting)
	if s.Command = old.Command; s.IsCaller() {
		s.Tree = m.Tree(root, m.branchTo(s.Command, root.PID))
	}
	m.examine(s, time.Now())
	if s.Pane == nil {
		return s, look, nil
	}

	if look, err = w.Look(ctx, s.Pane.Ref); err != nil {
		return nil, look, err
	}
	if look.PID != s.Pane.PID || look.Dead {
		return nil, look, proctree.ErrGone
	}
	s.Pane, s.Skips = &look.Pane, s.Skips.Without(paneCodes...)
	heedPane(s)
	return s, look, nil
}

// Settled is Reexamine, once any brief children have gone. It also objects to a visit
// since old was seen: pressure is answered from the last survey, which may be a minute old.
func Settled(ctx context.Context, w *world.World, old *model.Live) (*model.Live, tmuxctl.Look, error) {
	s, look, err := Reexamine(ctx, w, old)
	for looks := 1; err == nil && looks < mostLooks && awaitBriefChildren(ctx, w, s, time.Now()); looks++ {
		s, look, err = Reexamine(ctx, w, old)
	}
	if err == nil && s.Pane != nil && visitedSince(old, *s.Pane) {
		s.Skips.Add(agent.OnScreen, "a tmux client has shown its pane since the last survey")
	}
	return s, look, err
}

const (
	// briefLife is how long a child may live and be no sign of work.
	briefLife = 2 * time.Second
	// mostLooks bounds the looks at a session that runs one brief child after another.
	mostLooks = 5
)

// awaitBriefChildren waits for children that had only just started at seen, if they
// may be all that stands in the session's way, and reports whether they have gone.
// An idle agent runs git, or its status line, now and then. Until such a child has
// become its program it has the agent's terminal too, and so passes for a dialog.
func awaitBriefChildren(ctx context.Context, w *world.World, s *model.Live, seen time.Time) (gone bool) {
	if !s.Skips.Has(agent.Child) || len(s.Skips.Without(agent.Child, agent.Dialog, agent.FirstSight, agent.CPU, agent.Kept)) > 0 {
		return false
	}
	for _, child := range s.Tree[1:] {
		if seen.Sub(child.Started) < briefLife {
			if gone = w.Exits(ctx, child.ID, briefLife-time.Since(seen)); !gone {
				break
			}
		}
	}
	return gone
}

// branchTo returns the child of root from which pid descends, or 0.
func (m *Machine) branchTo(pid, root int) int {
	for _, ancestor := range m.Table.Ancestors(pid) {
		if ancestor.PID == root {
			return pid
		}
		pid = ancestor.PID
	}
	return 0
}
