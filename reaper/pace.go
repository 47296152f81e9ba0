package reaper

import (
	"maps"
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

// passResult is what came of a pass.
type passResult int

const (
	freedNothing passResult = iota
	freedMemory
	// wasBlocked is a pass that could not survey, or could not get the lock.
	wasBlocked
)

// pace is the daemon's sense of time: it says when a pass is due, and which
// readings it may act on. It reads no clock itself.
type pace struct {
	surveyEvery, scheduleEvery time.Duration
	survey, schedule           time.Time
	graceUntil                 time.Time

	scopes []pressure.Scope
	paused bool
	// warnedSince is when a scope without figures last left the level OK.
	warnedSince time.Time

	// answered is the worst level that a pass has met in each scope that has not
	// recovered since. While none is worse, passes come ever less often.
	answered map[string]pressure.Level
	lastPass time.Time
	retryGap time.Duration
}

// set takes the settings, and calls for a survey. New settings can bring the
// schedule forward, but never put it off.
func (p *pace) set(now time.Time, settings Settings) {
	p.surveyEvery, p.scheduleEvery = settings.Survey.Every, settings.Schedule.Every
	p.survey, p.answered = now, map[string]pressure.Level{}
	if next := now.Add(max(p.scheduleEvery, p.graceUntil.Sub(now))); p.schedule.IsZero() || next.Before(p.schedule) {
		p.schedule = next
	}
}

// wake starts the grace that follows a sleep.
func (p *pace) wake(now time.Time) {
	p.graceUntil = now.Add(wakeGrace)
	p.survey, p.schedule = now, now.Add(max(p.scheduleEvery, wakeGrace))
}

// observe takes a reading.
func (p *pace) observe(now time.Time, scopes []pressure.Scope, paused bool) {
	p.scopes, p.paused = scopes, paused
	maps.DeleteFunc(p.answered, func(name string, _ pressure.Level) bool {
		return !slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return s.Name == name && !recovered(s) })
	})
	if !slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return !s.Sized && s.Level > pressure.OK }) {
		p.warnedSince = time.Time{}
	} else if p.warnedSince.IsZero() {
		p.warnedSince = now
	}
}

// recovered reports whether a scope is well clear of its lines. One that hovers
// about a line is in one shortage throughout.
func recovered(s pressure.Scope) bool { return s.Level == pressure.OK && s.Shortfall() <= 0 }

// next returns the next pass, and the time until it is due if the reading holds.
func (p *pace) next(now time.Time) (o occasion, in time.Duration) {
	o = occasion{periodic: !now.Before(p.survey), scheduled: !now.Before(p.schedule)}
	in = min(p.survey.Sub(now), p.schedule.Sub(now))
	switch short, _ := p.allows(now, o); {
	case p.crossed(short):
		in = 0
	case worst(short) == pressure.Critical:
		in = min(in, min(p.retryGap, criticalRetry)-now.Sub(p.lastPass))
	case len(short) > 0:
		in = min(in, p.retryGap-now.Sub(p.lastPass))
	}
	return o, max(in, 0)
}

// allows reports whether a pass may park at all, and for the sake of which scopes.
func (p *pace) allows(now time.Time, o occasion) (short []pressure.Scope, mayPark bool) {
	if p.paused {
		return nil, false
	}
	inGrace := now.Before(p.graceUntil)
	// macOS goes on warning long after there is room, so a warning gets one park a survey.
	heedWarning := o.periodic && now.Sub(p.warnedSince) >= lastingWarning
	short = slices.DeleteFunc(shortScopes(p.scopes), func(s pressure.Scope) bool {
		return s.Level < pressure.Critical && (inGrace || !s.Sized && !heedWarning)
	})
	return short, !inGrace || len(short) > 0
}

func (p *pace) crossed(short []pressure.Scope) bool {
	return slices.ContainsFunc(short, func(s pressure.Scope) bool { return s.Level > p.answered[s.Name] })
}

// passed notes a pass that has just ended.
func (p *pace) passed(now time.Time, o occasion, result passResult) {
	if o.periodic {
		p.survey = now.Add(p.surveyEvery)
	}
	if o.scheduled && result == wasBlocked {
		p.schedule = now.Add(min(p.surveyEvery, p.scheduleEvery))
	} else if o.scheduled {
		p.schedule = now.Add(p.scheduleEvery)
	}

	short, _ := p.allows(now, o)
	switch {
	case result == freedMemory && !p.warnedSince.IsZero():
		p.retryGap = max(p.surveyEvery, firstRetry)
	case result == freedMemory:
		// Measure again at once, as if the shortage were new.
		p.survey, short = now, nil
		clear(p.answered)
	case result == wasBlocked || p.crossed(short):
		p.retryGap = firstRetry
	case len(short) > 0:
		p.retryGap = max(min(2*p.retryGap, p.surveyEvery), firstRetry)
	}
	p.lastPass = now
	for _, scope := range short {
		p.answered[scope.Name] = max(p.answered[scope.Name], scope.Level)
	}
}

// lostTime reports whether a stretch that was meant to last so long hid a suspend,
// a stopped process or a step of the clock. The monotonic clock stands still
// during a suspend, so it is the wall clock that tells.
func lostTime(before, after time.Time, meant time.Duration) (gap time.Duration, lost bool) {
	gap = after.Round(0).Sub(before.Round(0))
	return gap, gap > meant+clockSlack || gap < -clockSlack
}
