package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// Request shapes a pass that the user asks for.
type Request struct {
	// Idle, unless nil, replaces the idle time of both rules.
	Idle *time.Duration
	// Only names sessions by pid, pane id, tmux target or session id.
	Only []string
	// Limit, unless 0, is the most sessions to park.
	Limit int
	// Free, unless 0, is the bytes to free, in place of both rules.
	Free    int64
	NoClose bool
}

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

// Eligible is the verdict on a session that nothing would keep from being parked in a shortage.
const Eligible = "eligible"

// Holding is the memory that is held for one reason.
type Holding struct {
	// Verdict is a skip code, or "eligible".
	Verdict  string `json:"verdict"`
	Sessions int    `json:"sessions"`
	Memory   int64  `json:"memory_bytes"`
}

// Holdings adds sessions up by their main reason, the largest sum first.
func Holdings(verdicts []*Verdict) []Holding {
	held := []Holding{}
	for _, v := range verdicts {
		reason := Eligible
		if len(v.Reasons) > 0 {
			reason = string(v.Reasons[0].Code)
		}
		i := slices.IndexFunc(held, func(h Holding) bool { return h.Verdict == reason })
		if i < 0 {
			i, held = len(held), append(held, Holding{Verdict: reason})
		}
		held[i].Sessions++
		held[i].Memory += v.Memory
	}
	slices.SortStableFunc(held, func(a, b Holding) int { return cmp.Compare(b.Memory, a.Memory) })
	return held
}
