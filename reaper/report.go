package reaper

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/shell"
)

// Action is what a pass means to do with a session.
type Action string

// The actions.
const (
	ActionPark  Action = "park"
	ActionClose Action = "close"
	ActionSkip  Action = "skip"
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

	Result shelf.Result `json:"result,omitempty"`
	// Error is why an attempt failed, and Warning what went wrong in one that did not.
	Error   string `json:"error,omitempty"`
	Warning string `json:"warning,omitempty"`

	short *pressure.Scope
}

func (v *verdict) describe(now time.Time) Session {
	s := Session{
		ID: v.ID, Agent: v.agent, PID: v.Process.PID, Dir: v.Launch.Dir, Title: v.Title,
		IdleSeconds: int64(max(now.Sub(v.LastActive), 0) / time.Second),
		Memory:      v.Memory,
		Action:      ActionSkip,
		Skip:        append(agent.Skips{}, v.skips...),
		Resume:      resumeCommand(v.Launch),
		Window:      v.why,
		short:       v.short,
	}
	if v.pane != nil {
		s.Pane, s.Target = v.pane.ID, v.pane.Target
	}
	if v.short != nil {
		s.Scope = v.short.Name
	}
	switch {
	case v.close:
		s.Action = ActionClose
	case v.chosen:
		s.Action = ActionPark
	}
	return s
}

func resumeCommand(launch agent.Launch) string {
	if len(launch.Resume) == 0 {
		return ""
	}
	return shell.Resume(launch)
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
	if s.short != nil {
		freed = headroom(*s.short) + ", " + freed
	}
	return fmt.Sprintf("%s %s after %s idle: %s %s", did, s.Name(), units.Age(s.Idle()), freed, units.Size(s.Memory))
}

// headroom gives a scope's reading as "1.8 of 16.0 GiB free".
func headroom(scope pressure.Scope) string {
	switch {
	case !scope.Sized:
		return "the kernel reports " + scope.Level.String() + " memory"
	case scope.Headroom() < 0:
		return fmt.Sprintf("%s over %s", units.Size(-scope.Headroom()), units.Size(scope.Limit))
	}
	return units.Share(scope.Headroom(), scope.Limit) + " free"
}

// Holding is the memory that is held for one reason.
type Holding struct {
	// Verdict is a skip code, or "eligible".
	Verdict  string `json:"verdict"`
	Sessions int    `json:"sessions"`
	Memory   int64  `json:"memory_bytes"`
}

// holdings adds sessions up by their main reason, the largest sum first.
func holdings(verdicts []*verdict) []Holding {
	held := []Holding{}
	for _, v := range verdicts {
		reason := "eligible"
		if len(v.skips) > 0 {
			reason = string(v.skips[0].Code)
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

// eligibility gives each session the reasons that would keep it from being parked
// if memory were short.
func (r *Reaper) eligibility(v *survey) []*verdict {
	rules := rules{settings: r.settings, now: v.at, automatic: true}
	verdicts := make([]*verdict, len(v.sessions))
	for i, s := range v.sessions {
		verdicts[i] = rules.objections(s)
		if rules.idle(verdicts[i]) < rules.threshold(verdicts[i], r.settings.Pressure.Idle) || v.at.Before(s.wantedUntil) {
			verdicts[i].skips.Add(agent.Active, "it has been used lately")
		}
	}
	return verdicts
}
