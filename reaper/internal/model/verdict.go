package model

import (
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// Verdict is the decision on one session.
type Verdict struct {
	*Live
	// Reasons is empty for a session that is to be parked.
	Reasons agent.Skips
	Waived  []agent.Code
	// Chosen is set once a rule has picked it.
	Chosen  bool
	Trigger shelf.Trigger
	// Short is the scope for whose sake it is parked, if any.
	Short *pressure.Scope
	// Close is set when its window is to be closed, and Why explains that either way.
	Close bool
	Why   string
}

// Describe returns the verdict as the commands print it.
func (v *Verdict) Describe(now time.Time) Session {
	s := Session{
		ID: v.ID, Agent: v.Agent, PID: v.Process.PID, Dir: v.Launch.Dir, Title: v.Title,
		IdleSeconds:  int64(max(now.Sub(v.IdleSince()), 0) / time.Second),
		Memory:       v.Memory,
		Action:       ActionSkip,
		Skip:         append(agent.Skips{}, v.Reasons...),
		Resume:       ResumeCommand(v.Launch),
		Window:       v.Why,
		InBackground: v.InBackground,
		Grown:        v.Grown,
		Short:        v.Short,
	}
	if v.Pane != nil {
		s.Pane, s.Target = v.Pane.ID, v.Pane.Target
	}
	if v.Short != nil {
		s.Scope = v.Short.Name
	}
	if v.Oversized() {
		s.OverLimit = v.Limit
	}
	switch {
	case v.Close:
		s.Action = ActionClose
	case v.Chosen:
		s.Action = ActionPark
	}
	return s
}
