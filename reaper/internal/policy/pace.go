package policy

import (
	"maps"
	"slices"
	"time"

	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

const (
	// WakeGrace gives people time to return to their sessions after a sleep.
	WakeGrace = 2 * time.Minute
	// lastingWarning is how long macOS must warn before it is believed.
	lastingWarning = time.Minute
	// SecondLook lets a session that was just seen for the first time get a baseline.
	SecondLook = model.ShortestWindow + 100*time.Millisecond
	// criticalRetry is the longest between two passes while memory is critical.
	criticalRetry = 10 * time.Second
	// clockSlack is how far the clocks may disagree before time counts as lost.
	clockSlack = 30 * time.Second
)

// Occasion is why a pass is run.
type Occasion struct {
	// Periodic is the survey's own turn, and Scheduled the schedule's.
	Periodic, Scheduled bool
}

// Result is what came of a pass.
type Result int

// The results.
const (
	FreedNothing Result = iota
	FreedMemory
	// Blocked is a pass that could not survey, or could not get the lock.
	Blocked
)

// Pace is the daemon's sense of time: it says when a pass is due, and which
// readings it may act on. It reads no clock itself.
type Pace struct {
	surveyEvery, scheduleEvery time.Duration
	survey, schedule           time.Time
	graceUntil                 time.Time

	scopes []pressure.Scope
	paused bool
	// warnedSince is when a scope without figures last left the level OK.
	warnedSince time.Time

	// answered is the worst level that a pass has met in each scope that has not
	// Recovered since. While none is worse, passes come ever less often.
	answered map[string]pressure.Level
	lastPass time.Time
	retryGap time.Duration
}

// Set takes the settings, and calls for a survey. New settings can bring the
// schedule forward, but never put it off.
func (p *Pace) Set(now time.Time, settings model.Settings) {
	p.surveyEvery, p.scheduleEvery = settings.Survey.Every, settings.Schedule.Every
	p.survey, p.answered = now, map[string]pressure.Level{}
	if next := now.Add(max(p.scheduleEvery, p.graceUntil.Sub(now))); p.schedule.IsZero() || next.Before(p.schedule) {
		p.schedule = next
	}
}

// Retry ends the backing off from a shortage: what kept the last pass from helping may be over.
func (p *Pace) Retry() { p.retryGap = min(p.retryGap, SecondLook) }

// GraceUntil is the end of the time after a sleep in which only a critical level is answered.
func (p *Pace) GraceUntil() time.Time { return p.graceUntil }

// Schedule is when the next scheduled pass is due.
func (p *Pace) Schedule() time.Time { return p.schedule }

// SurveyBy brings the next survey forward, if it would come later than that.
func (p *Pace) SurveyBy(at time.Time) {
	if at.Before(p.survey) {
		p.survey = at
	}
}

// Wake starts the grace that follows a sleep.
func (p *Pace) Wake(now time.Time) {
	p.graceUntil = now.Add(WakeGrace)
	p.survey, p.schedule = now, now.Add(max(p.scheduleEvery, WakeGrace))
}

// Observe takes a reading.
func (p *Pace) Observe(now time.Time, scopes []pressure.Scope, paused bool) {
	p.scopes, p.paused = scopes, paused
	maps.DeleteFunc(p.answered, func(name string, _ pressure.Level) bool {
		return !slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return s.Name == name && !Recovered(s) })
	})
	if !slices.ContainsFunc(scopes, func(s pressure.Scope) bool { return !s.Sized && s.Level > pressure.OK }) {
		p.warnedSince = time.Time{}
	} else if p.warnedSince.IsZero() {
		p.warnedSince = now
	}
}

// Recovered reports whether a scope is well clear of its lines. One that hovers
// about a line is in one shortage throughout.
func Recovered(s pressure.Scope) bool { return s.Level == pressure.OK && s.Shortfall() <= 0 }

// Next returns the next pass, and the time until it is due if the reading holds.
func (p *Pace) Next(now time.Time) (o Occasion, in time.Duration) {
	o = Occasion{Periodic: !now.Before(p.survey), Scheduled: !now.Before(p.schedule)}
	in = min(p.survey.Sub(now), p.schedule.Sub(now))
	switch short, _ := p.Allows(now, o); {
	case p.crossed(short):
		in = 0
	case worst(short) == pressure.Critical:
		in = min(in, min(p.retryGap, criticalRetry)-now.Sub(p.lastPass))
	case len(short) > 0:
		in = min(in, p.retryGap-now.Sub(p.lastPass))
	}
	return o, max(in, 0)
}

// Allows reports whether a pass may park at all, and for the sake of which scopes.
func (p *Pace) Allows(now time.Time, o Occasion) (short []pressure.Scope, mayPark bool) {
	if p.paused {
		return nil, false
	}
	inGrace := now.Before(p.graceUntil)
	// macOS goes on warning long after there is room, so a warning gets one park a survey.
	heedWarning := o.Periodic && now.Sub(p.warnedSince) >= lastingWarning
	short = slices.DeleteFunc(shortScopes(p.scopes), func(s pressure.Scope) bool {
		return s.Level < pressure.Critical && (inGrace || !s.Sized && !heedWarning)
	})
	return short, !inGrace || len(short) > 0
}

func (p *Pace) crossed(short []pressure.Scope) bool {
	return slices.ContainsFunc(short, func(s pressure.Scope) bool { return s.Level > p.answered[s.Name] })
}

// Passed notes a pass that has just ended.
func (p *Pace) Passed(now time.Time, o Occasion, result Result) {
	if o.Periodic {
		p.survey = now.Add(p.surveyEvery)
	}
	if o.Scheduled && result == Blocked {
		p.schedule = now.Add(min(p.surveyEvery, p.scheduleEvery))
	} else if o.Scheduled {
		p.schedule = now.Add(p.scheduleEvery)
	}

	short, _ := p.Allows(now, o)
	switch {
	case result == FreedMemory && !p.warnedSince.IsZero():
		p.retryGap = max(p.surveyEvery, SecondLook)
	case result == FreedMemory:
		// Measure again at once, as if the shortage were new.
		p.survey, short = now, nil
		clear(p.answered)
	case result == Blocked || p.crossed(short):
		p.retryGap = SecondLook
	case len(short) > 0:
		p.retryGap = max(min(2*p.retryGap, p.surveyEvery), SecondLook)
	}
	p.lastPass = now
	for _, scope := range short {
		p.answered[scope.Name] = max(p.answered[scope.Name], scope.Level)
	}
}

// LostTime reports whether a stretch that was meant to last so long hid a suspend,
// a stopped process or a step of the clock. The monotonic clock stands still
// during a suspend, so it is the wall clock that tells.
func LostTime(before, after time.Time, meant time.Duration) (gap time.Duration, lost bool) {
	gap = after.Round(0).Sub(before.Round(0))
	return gap, gap > meant+clockSlack || gap < -clockSlack
}
