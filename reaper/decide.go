package reaper

import (
	"cmp"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// rules say what kind of pass is being decided.
type rules struct {
	Request
	settings Settings
	now      time.Time
	// automatic passes heed backoff, and give each park the trigger of its rule.
	automatic bool
	// scheduled passes park by idle time as well as by pressure.
	scheduled bool
	// leaving are being parked already, and what they hold is as good as free.
	leaving []*session
}

// verdict is the decision on one session.
type verdict struct {
	*session
	// skips is empty for a session that is to be parked.
	skips  agent.Skips
	waived []agent.Code
	// chosen is set once a rule has picked it.
	chosen  bool
	trigger shelf.Trigger
	// short is the scope for whose sake it is parked, if any.
	short *pressure.Scope
	// close is set when its window is to be closed, and why explains that either way.
	close bool
	why   string
}

// decide is the whole policy, and a pure function. It returns a verdict for every
// session: first those to park, in the order to park them, and then the rest.
func decide(sessions []*session, scopes []pressure.Scope, r rules) []*verdict {
	verdicts := make([]*verdict, len(sessions))
	for i, s := range sessions {
		verdicts[i] = r.objections(s)
	}
	slices.SortFunc(verdicts, quietestFirst)

	var chosen []*verdict
	short := shortScopes(scopes)
	if r.Free > 0 {
		short = nil
		chosen = r.toFree(verdicts, scopes)
	} else {
		chosen = r.due(verdicts)
		for _, scope := range short {
			chosen = append(chosen, r.toRelieve(scope, verdicts)...)
		}
		// Relief cannot wait behind the schedule.
		slices.SortStableFunc(chosen, func(a, b *verdict) int { return first(a.short != nil, b.short != nil) })
	}
	if r.Limit > 0 && len(chosen) > r.Limit {
		for _, v := range chosen[r.Limit:] {
			v.chosen, v.short = false, nil
			v.skips.Add(agent.Active, "it is due, but --limit %d stops short of it", r.Limit)
		}
		chosen = chosen[:r.Limit]
	}

	for _, v := range verdicts {
		if !v.chosen {
			r.explainWait(v, short)
			chosen = append(chosen, v)
		}
	}
	return chosen
}

// objections begins a verdict with the reasons that bind this kind of pass.
func (r rules) objections(s *session) *verdict {
	v := &verdict{session: s}
	if len(r.Only) > 0 {
		v.waived = []agent.Code{agent.Kept}
	}
	v.skips = s.Skips.Without(v.waived...)
	if left := retryAt(s.setback).Sub(r.now); r.automatic && left > 0 {
		v.skips.Add(agent.Backoff, "an attempt failed; the next may come in %s", units.Age(left))
	}
	return v
}

// retryAt backs off for 5 minutes, doubling to 6 hours.
func retryAt(setback shelf.Setback) time.Time {
	if setback.Failures == 0 {
		return time.Time{}
	}
	return setback.At.Add(min(5*time.Minute<<min(setback.Failures-1, 7), 6*time.Hour))
}

func (r rules) idle(v *verdict) time.Duration { return max(r.now.Sub(v.LastActive), 0) }

// threshold returns the idle time that a rule asks of v, unless someone has named another.
func (r rules) threshold(v *verdict, usual time.Duration) time.Duration {
	switch {
	case r.Idle != nil:
		return *r.Idle
	case len(r.Only) > 0:
		return 0
	case v.ownIdle != nil:
		return *v.ownIdle
	}
	return usual
}

// dueAfter is the idle time at which v is parked whatever the headroom.
func (r rules) dueAfter(v *verdict) time.Duration {
	own := r.settings.Agents[v.agent].Idle
	if r.scheduled {
		return r.threshold(v, min(own, r.settings.Schedule.Idle))
	}
	if own == Never {
		return Never
	}
	return r.threshold(v, own)
}

// neededAfter is the idle time at which v may be parked for the sake of scope.
func (r rules) neededAfter(v *verdict, scope pressure.Scope) time.Duration {
	switch {
	case !scope.Holds(v.group()):
		return Never
	case scope.Level == pressure.Critical:
	case r.now.Before(v.wantedUntil) && r.Idle == nil:
		return Never
	case scope.Kind == pressure.Host:
		return r.threshold(v, r.settings.Pressure.HostIdle)
	}
	return r.threshold(v, r.settings.Pressure.Idle)
}

// choose picks v if nothing objects and it has been idle for long enough.
func (r rules) choose(v *verdict, after time.Duration, trigger shelf.Trigger) bool {
	if v.chosen || len(v.skips) > 0 || r.idle(v) < after {
		return false
	}
	v.chosen, v.trigger = true, trigger
	if !r.automatic {
		v.trigger = shelf.Manual
	}
	return true
}

func (r rules) due(verdicts []*verdict) (chosen []*verdict) {
	for _, v := range verdicts {
		if r.choose(v, r.dueAfter(v), shelf.Schedule) {
			chosen = append(chosen, v)
		}
	}
	return chosen
}

// toRelieve picks as many more sessions as scope needs.
func (r rules) toRelieve(scope pressure.Scope, verdicts []*verdict) (chosen []*verdict) {
	need := scope.Shortfall()
	if !scope.Sized {
		need = 1 // with no figures, any one session is enough until the next reading
	}
	leaving := slices.Clone(r.leaving)
	for _, v := range verdicts {
		if v.chosen {
			leaving = append(leaving, v.session)
		}
	}
	for _, s := range leaving {
		if scope.Holds(s.group()) {
			need -= s.Memory
		}
	}
	for _, v := range inOrderFor(scope.Level, verdicts) {
		if need > 0 && r.choose(v, r.neededAfter(v, scope), shelf.Pressure) {
			v.short, need, chosen = &scope, need-v.Memory, append(chosen, v)
		}
	}
	return chosen
}

// toFree picks as many sessions as give back the bytes asked for.
func (r rules) toFree(verdicts []*verdict, scopes []pressure.Scope) (chosen []*verdict) {
	need := r.Free
	for _, v := range inOrderFor(worst(scopes), verdicts) {
		if need > 0 && r.choose(v, r.threshold(v, r.settings.Pressure.Idle), shelf.Manual) {
			need, chosen = need-v.Memory, append(chosen, v)
		}
	}
	return chosen
}

// explainWait makes sure that a session which was not picked has a reason.
func (r rules) explainWait(v *verdict, short []pressure.Scope) {
	after := r.dueAfter(v)
	if r.Free > 0 {
		after = r.threshold(v, r.settings.Pressure.Idle)
	}
	for _, scope := range short {
		after = min(after, r.neededAfter(v, scope))
	}
	switch idle := r.idle(v); {
	case idle >= after && len(v.skips) > 0:
	case idle >= after:
		v.skips.Add(agent.Active, "parking others frees enough")
	case len(short) > 0 && r.now.Before(v.wantedUntil):
		v.skips.Add(agent.Active, "it was resumed soon after being parked, and is spared for %s more", units.Age(v.wantedUntil.Sub(r.now)))
	case after == Never:
		v.skips.Add(agent.Active, "idle for %s; it is parked only when memory is low", units.Age(idle))
	default:
		v.skips.Add(agent.Active, "idle for %s; due after %s", units.Age(idle), units.Age(after))
	}
}

// shortScopes returns those that are short, each before any that holds it: what
// relieves an inner scope relieves the outer ones too, but not the other way round.
func shortScopes(scopes []pressure.Scope) []pressure.Scope {
	short := slices.DeleteFunc(slices.Clone(scopes), func(s pressure.Scope) bool { return s.Level == pressure.OK })
	slices.SortFunc(short, func(a, b pressure.Scope) int {
		return cmp.Or(
			first(a.Kind == pressure.Cgroup, b.Kind == pressure.Cgroup),
			cmp.Compare(len(b.Name), len(a.Name)),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return short
}

func worst(scopes []pressure.Scope) (level pressure.Level) {
	for _, scope := range scopes {
		level = max(level, scope.Level)
	}
	return level
}

// inOrderFor takes verdicts that are quietest first. At Critical the largest go first.
func inOrderFor(level pressure.Level, verdicts []*verdict) []*verdict {
	if level < pressure.Critical {
		return verdicts
	}
	return slices.SortedStableFunc(slices.Values(verdicts), func(a, b *verdict) int { return cmp.Compare(b.Memory, a.Memory) })
}

func quietestFirst(a, b *verdict) int {
	return cmp.Or(a.LastActive.Compare(b.LastActive), cmp.Compare(a.cpu, b.cpu), cmp.Compare(a.Process.PID, b.Process.PID))
}

// first orders true before false.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
