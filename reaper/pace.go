package reaper

import (
	"slices"
	"time"

	"github.com/reaper/reaper/pressure"
)

const (
	// wakeGrace gives people time to return to their sessions after a sleep.
	wakeGrace = 2 * time.Minute
	// lastingWarning is how long macOS must warn before it is believed.
	lastingWarning = time.Minute
	// firstRetry lets a session that was just seen for the first time get a baseline.
	firstRetry = shortestWindow + 100*time.Millisecond
	// criticalRetry is the longest between two passes while memory is critical.
	criticalRetry = 10 * time.Second
	// clockSlack is how far the clocks may disagree before time counts as lost.
	clockSlack = 30 * time.Second
)

// occasion is why a pass is run.
type occasion struct {
	// periodic is the survey's own turn, and scheduled the schedule's.
	periodic, scheduled bool
}

// pace is the daemon's sense of time: it says when a pass is due, and which
// readings it may act on. It reads no clock itself.
type pace struct {
	surveyEvery, scheduleEvery time.Duration
	survey, schedule           time.Time
	graceUntil                 time.Time

	// answered is the level of each scope at the last pass. While none is worse,
	// a shortage is looked into again only at retry, ever less often.
	answered map[string]pressure.Level
	retry    time.Time
	retryGap time.Duration

	// warnedSince is when a scope without figures last left the level OK.
	warnedSince time.Time
}

func (p *pace) start(now time.Time, settings Settings) {
	p.surveyEvery, p.scheduleEvery = settings.Survey.Every, settings.Schedule.Every
	p.survey, p.schedule = now, now.Add(p.scheduleEvery)
}

// change takes new settings, which can bring the schedule forward but never put it off.
func (p *pace) change(now time.Time, settings Settings) {
	before := p.schedule
	if p.start(now, settings); before.Before(p.schedule) {
		p.schedule = before
	}
}

func (p *pace) wake(now time.Time) {
	p.graceUntil = now.Add(wakeGrace)
	p.survey, p.schedule = now, now.Add(max(p.scheduleEvery, wakeGrace))
}

// next says whether a pass is due.
func (p *pace) next(now time.Time, scopes []pressure.Scope, paused bool) (o occasion, due bool) {
	o = occasion{periodic: !now.Before(p.survey), scheduled: !now.Before(p.schedule)}
	pressing := p.admit(now, scopes, o)
	crossed := slices.ContainsFunc(pressing, func(s pressure.Scope) bool { return s.Level > p.answered[s.Name] })
	if worst(scopes) == pressure.OK && !now.Before(p.retry) {
		p.answered, p.retryGap = nil, 0
	}
	short := !paused && len(pressing) > 0 && (crossed || !now.Before(p.retry))
	return o, o.periodic || o.scheduled || short
}

// admit returns the scopes that are short and may be acted on now.
func (p *pace) admit(now time.Time, scopes []pressure.Scope, o occasion) []pressure.Scope {
	if !slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return !s.Sized && s.Level > pressure.OK }) {
		p.warnedSince = time.Time{}
	} else if p.warnedSince.IsZero() {
		p.warnedSince = now
	}
	return slices.DeleteFunc(shortScopes(scopes), func(s pressure.Scope) bool {
		// macOS goes on warning long after there is room, so a warning gets one park a survey.
		sticky := !s.Sized && (!o.periodic || now.Sub(p.warnedSince) < lastingWarning)
		return s.Level < pressure.Critical && (p.inGrace(now) || sticky)
	})
}

func (p *pace) inGrace(now time.Time) bool { return now.Before(p.graceUntil) }

// postpone gives the schedule another turn soon, in place of one that it could not take.
func (p *pace) postpone(now time.Time, o *occasion) {
	if o.scheduled {
		o.scheduled, p.schedule = false, now.Add(min(p.surveyEvery, p.scheduleEvery))
	}
}

// passed notes a pass, and whether it freed anything.
func (p *pace) passed(now time.Time, o occasion, scopes []pressure.Scope, freed bool) {
	if o.periodic {
		p.survey = now.Add(p.surveyEvery)
	}
	if o.scheduled {
		p.schedule = now.Add(p.scheduleEvery)
	}
	p.answered = map[string]pressure.Level{}
	for _, scope := range scopes {
		p.answered[scope.Name] = scope.Level
	}

	longest := max(p.surveyEvery, firstRetry)
	if worst(scopes) == pressure.Critical {
		longest = min(longest, criticalRetry)
	}
	switch unsized := !p.warnedSince.IsZero(); {
	case freed && unsized:
		p.retryGap = longest
	case freed:
		// Measure again at once, and show the metrics what is left.
		p.retryGap, p.survey = 0, now
	case worst(scopes) > pressure.OK:
		p.retryGap = min(max(2*p.retryGap, firstRetry), longest)
	}
	p.retry = now.Add(p.retryGap)
}

// wait is how long to sleep, if the readings ask for no less than poll.
func (p *pace) wait(now time.Time, poll time.Duration) time.Duration {
	wait := min(poll, p.survey.Sub(now), p.schedule.Sub(now))
	if now.Before(p.retry) {
		wait = min(wait, p.retry.Sub(now))
	}
	return wait
}

// lostTime reports whether a sleep that was meant to last so long hid a suspend,
// a stopped process or a step of the clock. The monotonic clock stands still
// during a suspend, so it is the wall clock that tells.
func lostTime(before, after time.Time, meant time.Duration) (gap time.Duration, lost bool) {
	gap = after.Round(0).Sub(before.Round(0))
	return gap, gap > meant+clockSlack || gap < -clockSlack
}
