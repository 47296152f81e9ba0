// Package model holds the values that the other packages of the core pass around.
// It does no I/O and reads no clock.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/secret"
	"github.com/reaper/reaper/tmuxctl"
)

// ShortestWindow is the least time over which CPU use tells work from rest.
const ShortestWindow = time.Second

// Live is one running session as a survey saw it. Its Skips are the reasons that
// hold whatever the trigger; the decision adds those that depend on it.
type Live struct {
	agent.Session
	shelf.Sighting
	Kind  agent.Agent
	Agent string
	// Tree is its processes, its own first, and Parents are those above it in its pane.
	Tree    []proctree.Detail
	Parents []proctree.Detail
	// Command is the pid of the user's command, when reaper runs as one of this very
	// session. That command may have handed the work to a detached reaper.
	Command int

	// Origin is the process whose environment the way back starts from: its own, or its
	// launcher's. Withheld are the values that have been taken out of Launch.
	Origin   proctree.Detail
	Withheld secret.Values
	// Bypass is the flag, if any, by which its launcher would turn off permission checks again.
	Bypass string

	// Pane is nil outside tmux.
	Pane  *tmuxctl.Pane
	Shell shelf.Shell
	// OwnIdle is the pane's own threshold, if it has one.
	OwnIdle *time.Duration
	// UnknownItems are what its screen shows that its agent's table lacks.
	UnknownItems []agent.Unknown

	// CPU is what its tree has lately used per minute.
	CPU time.Duration
	// OwnBurn is set when it is past its CPU allowance only by what the agent's own
	// process uses, and nothing puts its rest in doubt.
	OwnBurn bool
	// Limit is pressure.session_limit in bytes, or 0.
	Limit int64
	// Grown is what it has gained while idle, if it has kept growing.
	Grown   int64
	Backoff shelf.Backoff
	// WantedUntil ends the time for which pressure spares it.
	WantedUntil time.Time
}

// Group is the cgroup that the session is in.
func (s *Live) Group() pressure.Group { return pressure.Group(s.Cgroup) }

// Name is what the log calls the session.
func (s *Live) Name() string { return nameOf(s.Title, s.Launch.Dir) }

// Name is what the log calls the session of a record.
func Name(record shelf.Record) string { return nameOf(record.Title, record.Launch.Dir) }

func nameOf(title, dir string) string { return plain.Line(cmp.Or(title, filepath.Base(dir))) }

// IsCaller reports whether reaper runs as one of the session's commands.
func (s *Live) IsCaller() bool { return s.Command != 0 }

// IdleSince is when the session was last used or looked at.
func (s *Live) IdleSince() time.Time {
	if s.Viewed.After(s.LastActive) {
		return s.Viewed
	}
	return s.LastActive
}

// Unknowns returns all that the session has shown and its agent's tables lack.
func (s *Live) Unknowns() []agent.Unknown { return slices.Concat(s.Doubts, s.UnknownItems) }

// Doubt says what puts the session in doubt, or is "".
func (s *Live) Doubt() string {
	if len(s.Doubts) == 0 {
		return ""
	}
	return fmt.Sprintf("reaper does not know the %s %q, which may have left work pending", s.Doubts[0].Kind, s.Doubts[0].Name)
}

// OnlyWaiting reports whether time, or its user's word, is all that keeps it from being parked.
func (s *Live) OnlyWaiting() bool {
	return len(s.Skips.Without(agent.FirstSight, agent.CPU, agent.Kept).Without(s.Lapsing()...)) == 0
}

// Lapsing returns the reasons that could last for ever and guard no work. They hold
// only until the session has been idle for the schedule's time.
func (s *Live) Lapsing() (codes []agent.Code) {
	if s.Pane != nil && s.Pane.InMode && !s.Pane.InputOff {
		codes = append(codes, agent.CopyMode)
	}
	if s.Unused {
		codes = append(codes, agent.NoConversation)
	}
	if s.Restless || s.OwnBurn {
		codes = append(codes, agent.CPU)
	}
	return codes
}

// Oversized reports whether the session holds more than its limit.
func (s *Live) Oversized() bool { return s.Limit > 0 && s.Memory > s.Limit }

// View is what its agent makes of a look at its pane, with what that means for its way back.
func (s *Live) View(look tmuxctl.Look) agent.View {
	view := ReadScreen(s.Kind, look)
	if s.Bypass != "" && view.AsksPermission {
		view.Skips.Add(agent.UnknownFlag, "%s", BypassWasLeft(s.Bypass))
	}
	return view
}

// BypassWasLeft is why a session stays whose launcher adds flag.
func BypassWasLeft(flag string) string {
	return fmt.Sprintf("its launcher would add %.48s again, which was turned off in the session", flag)
}

// Owns reports whether a process is in the session's tree.
func (s *Live) Owns(process proctree.ID) bool {
	return slices.ContainsFunc(s.Tree, func(p proctree.Detail) bool { return p.ID == process })
}

// Record returns a record from which the session can be resumed.
func (s *Live) Record() shelf.Record {
	record := shelf.Record{
		Conversation: s.Conversation,
		Agent:        s.Agent,
		AgentVersion: s.Version,
		Title:        plain.Line(s.Title),
		Launch:       s.Launch,
		End:          s.End,
		LastActive:   s.LastActive,
		Process:      s.Process,
	}
	if s.Pane != nil {
		record.Pane = &shelf.Pane{
			Ref:       s.Pane.Ref,
			Target:    s.Pane.Target,
			Session:   s.Pane.Session,
			Window:    s.Pane.Window.Name,
			WindowID:  s.Pane.Window.ID,
			Layout:    s.Pane.Window.Layout,
			AutoNamed: s.Pane.Window.AutoNamed,
			Shell:     s.Shell,
		}
	}
	return record
}

// Event begins an entry of the log about the session.
func (s *Live) Event(kind shelf.EventKind, now time.Time) shelf.Event {
	event := Event(kind, s.Record())
	event.IdleSeconds = int64(max(now.Sub(s.IdleSince()), 0) / time.Second)
	return event
}

// Event begins an entry of the log about the session of a record.
func Event(kind shelf.EventKind, record shelf.Record) shelf.Event {
	event := shelf.Event{Kind: kind, ID: record.ID, Agent: record.Agent, Trigger: record.Trigger, Title: Name(record), PID: record.Process.PID}
	if record.Pane != nil {
		event.Target = record.Pane.Target
	}
	return event
}

// Objection is a reason not to go on that came up after the survey. It is no fault.
type Objection struct{ Skips agent.Skips }

func (o Objection) Error() string { return o.Skips[0].Detail }

// Object returns an Objection with one reason.
func Object(code agent.Code, detail string) error {
	return Objection{agent.Skips{{Code: code, Detail: detail}}}
}

// IsObjection reports whether err holds an Objection.
func IsObjection(err error) bool { return errors.As(err, new(Objection)) }
