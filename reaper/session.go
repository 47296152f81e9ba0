package reaper

import (
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

// Request shapes a pass.
type Request model.Request

// Report is what a pass did, or would do.
type Report struct {
	Sessions []Session `json:"sessions"`
	// Unmatched are the names in Request.Only that fit no session.
	Unmatched []string `json:"-"`
	// Problem is what could not be read, or nil. The rest holds even so.
	Problem error `json:"-"`
}

func reportOf(r model.Report, err error) (Report, error) {
	return Report{Sessions: each(r.Sessions, sessionOf), Unmatched: r.Unmatched, Problem: r.Problem}, err
}

// Action is what a pass means to do with a session.
type Action model.Action

// The actions.
const (
	ActionPark  = Action(model.ActionPark)
	ActionClose = Action(model.ActionClose)
	ActionSkip  = Action(model.ActionSkip)
)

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

	short *pressure.Scope
}

// Name is the session's title or, without one, its directory's name. It is safe to print.
func (s Session) Name() string { return s.core().Name() }

// Idle is how long the session has been idle.
func (s Session) Idle() time.Duration { return s.core().Idle() }

// Freed reports whether an attempt gave the session's memory back.
func (s Session) Freed() bool { return s.core().Freed() }

// String tells the decision and its outcome in one line, with their numbers.
func (s Session) String() string { return s.core().String() }

func sessionOf(s model.Session) Session {
	return Session{
		ID: s.ID, Agent: s.Agent, PID: s.PID, Pane: s.Pane, Target: s.Target, Dir: s.Dir,
		Title: s.Title, IdleSeconds: s.IdleSeconds, Memory: s.Memory, Skip: s.Skip, Resume: s.Resume, Scope: s.Scope,
		Window: s.Window, InBackground: s.InBackground, OverLimit: s.OverLimit, Grown: s.Grown, Result: s.Result, Error: s.Error,
		Warning: s.Warning,
		Action:  Action(s.Action), short: s.Short,
	}
}

func (s Session) core() model.Session {
	return model.Session{
		ID: s.ID, Agent: s.Agent, PID: s.PID, Pane: s.Pane, Target: s.Target, Dir: s.Dir,
		Title: s.Title, IdleSeconds: s.IdleSeconds, Memory: s.Memory, Skip: s.Skip, Resume: s.Resume, Scope: s.Scope,
		Window: s.Window, InBackground: s.InBackground, OverLimit: s.OverLimit, Grown: s.Grown, Result: s.Result, Error: s.Error,
		Warning: s.Warning,
		Action:  model.Action(s.Action), Short: s.short,
	}
}
