package model

import (
	"fmt"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// Action is what a pass means to do with a session.
type Action string

// The actions.
const (
	ActionPark  Action = "park"
	ActionClose Action = "close"
	ActionSkip  Action = "skip"
)

// Report is what a pass did, or would do.
type Report struct {
	Sessions []Session `json:"sessions"`
	// Unmatched are the names in Request.Only that fit no session.
	Unmatched []string `json:"-"`
	// Problem is what could not be read, or nil. The rest holds even so.
	Problem error `json:"-"`
}

// Session is a live session and the decision on it, as the commands print it.
type Session struct {
	ID          string      `json:"id"`
	Agent       string      `json:"agent"`
	PID         int         `json:"pid"`
	Pane        string      `json:"pane"`
	Target      string      `json:"target"`
	Dir         string      `json:"dir"`
	Title       string      `json:"title"`
	IdleSeconds int64       `json:"idle_seconds"`
	Memory      int64       `json:"memory_bytes"`
	Action      Action      `json:"action"`
	Skip        agent.Skips `json:"skip"`
	Resume      string      `json:"resume"`
	// Scope is the one that is short of memory, if that is why the session is to be parked.
	Scope string `json:"scope,omitempty"`
	// Window says why the window of a session that is to be parked is closed, or stays.
	Window string `json:"window,omitempty"`

	// InBackground is set for an agent's own daemon, its workers and its views.
	InBackground bool `json:"in_background,omitempty"`
	// OverLimit is pressure.session_limit, if the session holds more.
	OverLimit int64 `json:"over_limit_bytes,omitempty"`
	// Grown is what it has gained while idle, if it has kept growing.
	Grown int64 `json:"grown_bytes,omitempty"`

	Result shelf.Result `json:"result,omitempty"`
	// Error is why an attempt failed, and Warning what went wrong in one that did not.
	Error   string `json:"error,omitempty"`
	Warning string `json:"warning,omitempty"`

	// Short is the reading of Scope.
	Short *pressure.Scope `json:"-"`
}

// Name is the session's title or, without one, its directory's name. It is safe to print.
func (s Session) Name() string { return nameOf(s.Title, s.Dir) }

// Idle is how long the session has been idle.
func (s Session) Idle() time.Duration { return time.Duration(s.IdleSeconds) * time.Second }

// Freed reports whether an attempt gave the session's memory back.
func (s Session) Freed() bool {
	return s.Result == shelf.ResultParked || s.Result == shelf.ResultClosed
}

// String tells the decision and its outcome in one line, with their numbers.
func (s Session) String() string {
	switch {
	case s.Result == shelf.ResultFailed:
		return fmt.Sprintf("could not park %s: %s", s.Name(), s.Error)
	case s.Action == ActionSkip:
		return fmt.Sprintf("left %s running (%s): %s", s.Name(), s.Skip[0].Code, s.Skip[0].Detail)
	}
	did, freed := string(s.Result), "freed"
	if !s.Freed() {
		did, freed = "would "+string(s.Action), "freeing"
	}
	if s.Short != nil {
		freed = Headroom(*s.Short) + ", " + freed
	} else if s.OverLimit > 0 {
		freed = OverLimit(s.OverLimit) + ", " + freed
	}
	return fmt.Sprintf("%s %s after %s idle: %s %s", did, s.Name(), units.Age(s.Idle()), freed, units.Size(s.Memory))
}

// OverLimit says that a session holds more than its limit.
func OverLimit(limit int64) string { return "over the session limit of " + units.Size(limit) }
