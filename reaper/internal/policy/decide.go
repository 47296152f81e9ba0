// Package policy decides who is parked, and when a pass is due. It is pure: it is
// given the sessions, the readings and the time.
package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

// Rules say what kind of pass is being decided.
type Rules struct {
	model.Request
	Settings model.Settings
	Now      time.Time
	// Automatic passes heed backoff, and give each park the trigger of its rule.
	Automatic bool
	// Scheduled passes park by idle time as well as by pressure.
	Scheduled bool
	// Leaving are being parked already, and what they hold is as good as free.
	Leaving []*model.Live
}

// Decide is the whole policy, and a pure function. It returns a verdict for every
// session: first those to park, in the order to park them, and then the rest.
func Decide(sessions []*model.Live, scopes []pressure.Scope, r Rules) []*model.Verdict {
	verdicts := make([]*model.Verdict, len(sessions))
	for i, s := range sessions {
		verdicts[i] = r.objections(s)
	}
	slices.SortFunc(verdicts, quietestFirst)

	var chosen []*model.Verdict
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
		slices.SortStableFunc(chosen, func(a, b *model.Verdict) int { return first(a.Short != nil, b.Short != nil) })
	}
	if r.Limit > 0 && len(chosen) > r.Limit {
		for _, v := range chosen[r.Limit:] {
			v.Chosen, v.Short = false, nil
			v.Reasons.Add(agent.Active, "it is due, but --limit %d stops short of it", r.Limit)
		}
		chosen = chosen[:r.Limit]
	}

	for _, v := range verdicts {
		if !v.Chosen {
			r.explainWait(v, short)
			chosen = append(chosen, v)
		}
	}
	return chosen
}

// objections begins a verdict with the reasons that bind this kind of pass.
func (r Rules) objections(s *model.Live) *model.Verdict {
	v := &model.Verdict{Live: s}
	if len(r.Only) > 0 {
		v.Waived = []agent.Code{agent.Kept}
	}
	if lapsed := (Rules{}).threshold(v, r.Settings.Schedule.Idle); r.idle(v) >= lapsed {
		v.Waived = append(v.Waived, s.Lapsing()...)
	} else if s.OwnBurn && s.Oversized() {
		v.Waived = append(v.Waived, agent.CPU)
	}
	v.Reasons = s.Skips.Without(v.Waived...)
	if left := retryAt(s.Backoff).Sub(r.Now); r.Automatic && left > 0 {
		v.Reasons.Add(agent.Backoff, "an attempt failed; the next may come in %s", units.Age(left))
	}
	return v
}

// retryAt backs off for 5 minutes, doubling to 6 hours.
func retryAt(backoff shelf.Backoff) time.Time {
	if backoff.Failures == 0 {
		return time.Time{}
	}
	return backoff.At.Add(min(5*time.Minute<<min(backoff.Failures-1, 7), 6*time.Hour))
}

func (r Rules) idle(v *model.Verdict) time.Duration { return max(r.Now.Sub(v.IdleSince()), 0) }

// threshold returns the idle time that a rule asks of v, unless someone has named another.
func (r Rules) threshold(v *model.Verdict, usual time.Duration) time.Duration {
	switch {
	case r.Idle != nil:
		return *r.Idle
	case len(r.Only) > 0:
		return 0
	case v.OwnIdle != nil:
		return *v.OwnIdle
	}
	return usual
}

// dueAfter is the idle time at which v is parked whatever the headroom.
func (r Rules) dueAfter(v *model.Verdict) time.Duration {
	return min(r.scheduledAfter(v), r.oversizedAfter(v))
}

// oversizedAfter is the idle time at which v is parked for its size. One that came
// straight back is spared, or a long conversation would be parked at every pause.
func (r Rules) oversizedAfter(v *model.Verdict) time.Duration {
	if !v.Oversized() || r.Now.Before(v.WantedUntil) && r.Idle == nil {
		return model.Never
	}
	return r.threshold(v, r.Settings.Pressure.Idle)
}

// scheduledAfter is the idle time at which v is parked for that alone.
func (r Rules) scheduledAfter(v *model.Verdict) time.Duration {
	own := r.Settings.Agents[v.Agent].Idle
	if r.Scheduled {
		return r.threshold(v, min(own, r.Settings.Schedule.Idle))
	}
	if own == model.Never {
		return model.Never
	}
	return r.threshold(v, own)
}

// neededAfter is the idle time at which v may be parked for the sake of scope.
func (r Rules) neededAfter(v *model.Verdict, scope pressure.Scope) time.Duration {
	switch {
	case !scope.Holds(v.Group()):
		return model.Never
	case scope.Level == pressure.Critical:
	case r.Now.Before(v.WantedUntil) && r.Idle == nil:
		return model.Never
	case scope.Kind == pressure.Host:
		return r.threshold(v, r.Settings.Pressure.HostIdle)
	}
	return r.threshold(v, r.Settings.Pressure.Idle)
}

// doubtedFor is how long v must be idle whatever asks for its memory. A session in
// doubt waits for the schedule's idle time, which naming it does not shorten.
func (r Rules) doubtedFor(v *model.Verdict) time.Duration {
	if len(v.Doubts) == 0 {
		return 0
	}
	r.Only = nil
	return r.threshold(v, r.Settings.Schedule.Idle)
}

// choose picks v if nothing objects and it has been idle for long enough.
func (r Rules) choose(v *model.Verdict, after time.Duration, trigger shelf.Trigger) bool {
	if v.Chosen || len(v.Reasons) > 0 || r.idle(v) < max(after, r.doubtedFor(v)) {
		return false
	}
	v.Chosen, v.Trigger = true, trigger
	if !r.Automatic {
		v.Trigger = shelf.Manual
	}
	return true
}

func (r Rules) due(verdicts []*model.Verdict) (chosen []*model.Verdict) {
	for _, v := range verdicts {
		if r.choose(v, r.scheduledAfter(v), shelf.Schedule) || r.choose(v, r.oversizedAfter(v), shelf.Pressure) {
			chosen = append(chosen, v)
		}
	}
	return chosen
}

// toRelieve picks as many more sessions as scope needs.
func (r Rules) toRelieve(scope pressure.Scope, verdicts []*model.Verdict) (chosen []*model.Verdict) {
	need := scope.Shortfall()
	if !scope.Sized {
		need = 1 // with no figures, any one session is enough until the next reading
	}
	leaving := slices.Clone(r.Leaving)
	for _, v := range verdicts {
		if v.Chosen {
			leaving = append(leaving, v.Live)
		}
	}
	for _, s := range leaving {
		if scope.Holds(s.Group()) {
			need -= s.Memory
		}
	}
	for _, v := range inOrderFor(scope.Level, verdicts) {
		if need > 0 && r.choose(v, r.neededAfter(v, scope), shelf.Pressure) {
			v.Short, need, chosen = &scope, need-v.Memory, append(chosen, v)
		}
	}
	return chosen
}

// toFree picks as many sessions as give back the bytes asked for.
func (r Rules) toFree(verdicts []*model.Verdict, scopes []pressure.Scope) (chosen []*model.Verdict) {
	need := r.Free
	for _, v := range inOrderFor(worst(scopes), verdicts) {
		if need > 0 && r.choose(v, r.threshold(v, r.Settings.Pressure.Idle), shelf.Manual) {
			need, chosen = need-v.Memory, append(chosen, v)
		}
	}
	return chosen
}

// explainWait makes sure that a session which was not picked has a reason.
func (r Rules) explainWait(v *model.Verdict, short []pressure.Scope) {
	after := r.dueAfter(v)
	if r.Free > 0 {
		after = r.threshold(v, r.Settings.Pressure.Idle)
	}
	for _, scope := range short {
		after = min(after, r.neededAfter(v, scope))
	}
	switch idle := r.idle(v); {
	case v.InBackground:
	case idle < r.doubtedFor(v) && r.doubtedFor(v) == model.Never:
		v.Reasons.Add(agent.Active, "%s; it waits for the schedule, which is off", v.Doubt())
	case idle < r.doubtedFor(v):
		v.Reasons.Add(agent.Active, "idle for %s; due after %s even if memory is low: %s", units.Age(idle), units.Age(r.doubtedFor(v)), v.Doubt())
	case idle >= after && len(v.Reasons) > 0:
	case idle >= after:
		v.Reasons.Add(agent.Active, "parking others frees enough")
	case (len(short) > 0 || v.Oversized()) && r.Now.Before(v.WantedUntil):
		v.Reasons.Add(agent.Active, "it was resumed soon after being parked, and is spared for %s more", units.Age(v.WantedUntil.Sub(r.Now)))
	case v.Oversized():
		v.Reasons.Add(agent.Active, "idle for %s; due after %s, being %s", units.Age(idle), units.Age(after), model.OverLimit(v.Limit))
	case after == model.Never:
		v.Reasons.Add(agent.Active, "idle for %s; it is parked only when memory is low", units.Age(idle))
	default:
		v.Reasons.Add(agent.Active, "idle for %s; due after %s", units.Age(idle), units.Age(after))
	}
}

// Eligibility gives each session the reasons that would keep it from being parked
// if memory were short.
func Eligibility(sessions []*model.Live, settings model.Settings, now time.Time) []*model.Verdict {
	r := Rules{Settings: settings, Now: now, Automatic: true}
	verdicts := make([]*model.Verdict, len(sessions))
	for i, s := range sessions {
		v := r.objections(s)
		if r.idle(v) < max(r.threshold(v, settings.Pressure.Idle), r.doubtedFor(v)) || now.Before(s.WantedUntil) {
			v.Reasons.Add(agent.Active, "it has been used lately")
		}
		verdicts[i] = v
	}
	return verdicts
}

// AwaitsBaseline reports whether a second look at its CPU use is all that keeps some
// session from being eligible, as after a start or a sleep.
func AwaitsBaseline(sessions []*model.Live, settings model.Settings, now time.Time) bool {
	return slices.ContainsFunc(Eligibility(sessions, settings, now), func(v *model.Verdict) bool {
		return len(v.Reasons) == 1 && v.Reasons.Has(agent.FirstSight)
	})
}

// Chosen returns the verdicts that call for a park.
func Chosen(verdicts []*model.Verdict) []*model.Verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(v *model.Verdict) bool { return !v.Chosen })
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
func inOrderFor(level pressure.Level, verdicts []*model.Verdict) []*model.Verdict {
	if level < pressure.Critical {
		return verdicts
	}
	return slices.SortedStableFunc(slices.Values(verdicts), func(a, b *model.Verdict) int { return cmp.Compare(b.Memory, a.Memory) })
}

func quietestFirst(a, b *model.Verdict) int {
	return cmp.Or(a.IdleSince().Compare(b.IdleSince()), cmp.Compare(a.CPU, b.CPU), cmp.Compare(a.Process.PID, b.Process.PID))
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
