package policy

import (
	"sort"
	"time"

	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

// Forecast is when the daemon would choose a session that nobody touches. A zero
// time means never.
type Forecast struct {
	// Due is whatever the headroom, and IfLow is for the sake of memory.
	Due, IfLow time.Time
}

// Foresee asks Decide about times to come, so that the two cannot disagree. scopes are
// those that are measured, and schedule is the next scheduled pass.
func Foresee(s *model.Live, scopes []pressure.Scope, settings model.Settings, now, schedule time.Time) Forecast {
	chosenFrom := func(scheduled bool, short ...pressure.Scope) time.Time {
		const horizon = 10 * 365 * 24 * 60 * 60
		after := func(seconds int) time.Time { return now.Add(time.Duration(seconds) * time.Second) }
		seconds := sort.Search(horizon, func(seconds int) bool {
			return Decide([]*model.Live{s}, short, Rules{Settings: settings, Now: after(seconds), Automatic: true, Scheduled: scheduled})[0].Chosen
		})
		if seconds == horizon {
			return time.Time{}
		}
		return after(seconds)
	}

	f := Forecast{Due: chosenFrom(false)}
	if due := chosenFrom(true); !due.IsZero() {
		if every := settings.Schedule.Every; every > 0 && due.After(schedule) {
			schedule = schedule.Add((due.Sub(schedule) + every - 1) / every * every)
		}
		f.Due = Sooner(f.Due, schedule)
	}
	for _, scope := range scopes {
		scope.Level, scope.Sized = max(scope.Level, pressure.Low), false
		f.IfLow = Sooner(f.IfLow, chosenFrom(false, scope))
	}
	return f
}

// Sooner returns the earlier of two times, of which zero is never.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
