package reaper

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

// session places the process root on the machine, ready to be examined.
func (m *machine) session(root proctree.Process, earlier shelf.Sighting) *session {
	kind := m.roles[root.PID].kind
	s := &session{kind: kind, agent: kind.Traits().Name, Sighting: earlier, tree: m.tree(root, 0)}
	s.Process = root.ID
	if pane, parents, found := m.paneOf(root); found {
		s.pane, s.parents = &pane, parents
	} else {
		s.Skips.Merge(m.whyNoPane(root))
	}
	return s
}

func (m *machine) whyNoPane(root proctree.Process) (skips agent.Skips) {
	socket := m.socketOf(root.PID)
	switch err := m.servers[socket].err; {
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
// The survey and the pipeline's last look both come here.
func (r *Reaper) examine(ctx context.Context, m *machine, s *session, now time.Time) {
	placing := s.Skips
	s.Session = s.kind.Inspect(r.input(s, now))
	s.Sighting.Memo = s.Session.Memo
	s.Skips.Merge(placing)

	if !r.settings.Agents[s.agent].Park {
		s.Skips.Add(agent.Unsupported, "parking %s is turned off: set park = true under [agents.%[1]s]", s.agent)
	}
	if texts := slices.Concat(s.Launch.Resume, s.Launch.Env, []string{s.Launch.Dir}); !allValid(texts) {
		s.Skips.Add(agent.UnknownFlag, "its directory or command line is not UTF-8, and could not be stored exactly")
	}
	s.Cgroup = string(pressure.GroupOf(s.Process.PID))
	s.weigh(now, r.settings.Agents[s.agent].CPUQuiet, r.settings.Survey.Every)
	s.recall(r.shelf.Setback(s.Process))
	if s.pane != nil {
		s.heedPane()
		s.findShell(ctx, m)
	}
}

func (r *Reaper) input(s *session, now time.Time) agent.Input {
	return agent.Input{Tree: s.tree, Helpers: r.settings.Survey.Helpers, Caller: s.caller, Memo: s.Sighting.Memo, Now: now}
}

func allValid(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) })
}

// recall takes account of attempts that did not end this process.
func (s *session) recall(setback shelf.Setback) {
	if setback.At.IsZero() || s.LastActive.After(setback.At) {
		// It has been used since, so it may be asked again.
		setback.Question = nil
	} else {
		s.LastActive = setback.LastActive
	}
	if question := setback.Question; question != nil {
		s.Skips.Add(question.Code, "%s; it is not asked again until it has been used", question.Detail)
	}
	s.setback = setback
}

// findShell finds who will take the resume command, and whether it would then
// start the agent as it was started before.
func (s *session) findShell(ctx context.Context, m *machine) {
	var err error
	if s.shell, err = shell.Host(s.tree[0], s.parents, *s.pane); err != nil {
		s.Skips.Add(agent.UnknownFlag, "%v", err)
		return
	}
	if s.Account == nil {
		host := s.shell.Process.PID
		if host == 0 {
			host = s.pane.Server.PID
		}
		process, _ := m.table.Get(host)
		name, err := shell.OneOff(ctx, s.kind.Traits().AccountPrefixes, s.tree[0], proctree.Describe(process), *s.pane)
		if err != nil {
			s.Skips.Add(agent.Unreadable, "the line that started it cannot be read: %v", err)
			return
		}
		s.Account = &agent.Skips{}
		if name != "" {
			s.Account.Add(agent.UnknownFlag, "%s was set for this command alone, and resuming without it could change accounts", name)
		}
	}
	s.Skips.Merge(*s.Account)
}

// reexamine looks at one session again, from its processes to its screen. The
// screen comes last, so that a key can follow at once.
func (r *Reaper) reexamine(ctx context.Context, old *session) (*session, tmuxctl.Look, error) {
	var look tmuxctl.Look
	m, err := newMachine()
	if err != nil {
		return nil, look, err
	}
	root, alive := m.table.Get(old.Process.PID)
	if !alive || root.ID != old.Process {
		return nil, look, proctree.ErrGone
	}
	m.identify(r.agents, m.table.Tree(root.PID))
	if m.roles[root.PID].kind != old.kind {
		return nil, look, proctree.ErrGone
	}
	if old.pane != nil {
		m.panes[old.pane.PID] = *old.pane
	}
	s := m.session(root, old.Sighting)
	if old.caller {
		s.caller, s.command = true, old.command
		s.tree = m.tree(root, m.branchTo(cmp.Or(old.command, os.Getpid()), root.PID))
	}
	r.examine(ctx, m, s, time.Now())
	if s.pane == nil {
		return s, look, nil
	}

	if look, err = lookAt(ctx, s.pane.Ref); err != nil {
		return nil, look, err
	}
	if look.PID != s.pane.PID || look.Dead {
		return nil, look, proctree.ErrGone
	}
	s.pane, s.Skips = &look.Pane, s.Skips.Without(paneCodes...)
	s.heedPane()
	return s, look, nil
}

const (
	// errandTime is how long a child may live and be no more than an errand.
	errandTime = 2 * time.Second
	// mostLooks bounds the looks at a session that runs one errand after another.
	mostLooks = 5
)

// awaitErrands waits for children that had only just started at seen, if they may
// be all that stands in the session's way, and reports whether they have gone. An
// idle agent runs git, or its status line, now and then.
func (s *session) awaitErrands(ctx context.Context, seen time.Time) (gone bool) {
	if !s.Skips.Has(agent.Child) || len(s.Skips.Without(agent.Child, agent.FirstSight, agent.CPU, agent.Kept)) > 0 {
		return false
	}
	ctx, cancel := context.WithDeadline(ctx, seen.Add(errandTime))
	defer cancel()
	for _, child := range s.tree[1:] {
		if seen.Sub(child.Started) < errandTime {
			if gone = !child.Alive() || child.Wait(ctx) == nil; !gone {
				break
			}
		}
	}
	return gone
}

// branchTo returns the child of root from which pid descends, or 0.
func (m *machine) branchTo(pid, root int) int {
	for _, ancestor := range m.table.Ancestors(pid) {
		if ancestor.PID == root {
			return pid
		}
		pid = ancestor.PID
	}
	return 0
}
