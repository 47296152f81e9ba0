package reaper

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/tmuxctl"
)

// session is one live session as a survey saw it. Its Skips are the reasons that
// hold whatever the trigger; the decision adds those that depend on it.
type session struct {
	agent.Session
	shelf.Sighting
	kind  agent.Agent
	agent string
	// tree is its processes, its own first, and parents are those above it in its pane.
	tree    []proctree.Detail
	parents []proctree.Detail
	// caller is set when reaper is running as one of its commands.
	caller bool
	// command is then the pid of that command, which may have handed the work to an orphan.
	command int

	// pane is nil outside tmux.
	pane  *tmuxctl.Pane
	shell shelf.Shell
	// ownIdle is the pane's own threshold, if it has one.
	ownIdle *time.Duration

	// cpu is what its tree has lately used per minute.
	cpu     time.Duration
	setback shelf.Setback
	// wantedUntil ends the time for which pressure spares it.
	wantedUntil time.Time
}

func (s *session) group() pressure.Group { return pressure.Group(s.Cgroup) }

// name is what the log calls the session.
func (s *session) name() string { return nameOf(s.Title, s.Launch.Dir) }

func nameOf(title, dir string) string { return plain.Line(cmp.Or(title, filepath.Base(dir))) }

// onlyWaiting reports whether time, or its user's word, is all that keeps it from being parked.
func (s *session) onlyWaiting() bool {
	return len(s.Skips.Without(agent.FirstSight, agent.CPU, agent.Kept)) == 0
}

func (s *session) owns(process proctree.ID) bool {
	return slices.ContainsFunc(s.tree, func(p proctree.Detail) bool { return p.ID == process })
}

// wayBack returns a record from which the session can be resumed.
func (s *session) wayBack() shelf.Record {
	record := shelf.Record{
		Conversation: s.Conversation,
		Agent:        s.agent,
		AgentVersion: s.Version,
		Title:        plain.Line(s.Title),
		Launch:       s.Launch,
		End:          s.End,
		LastActive:   s.LastActive,
		Process:      s.Process,
	}
	if s.pane != nil {
		record.Pane = &shelf.Pane{
			Ref:       s.pane.Ref,
			Target:    s.pane.Target,
			Session:   s.pane.Session,
			Window:    s.pane.Window.Name,
			AutoNamed: s.pane.Window.AutoNamed,
			Shell:     s.shell,
		}
	}
	return record
}
