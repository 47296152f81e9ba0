package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

// hostWith returns a reading of a host that parks below 300 bytes of headroom, is
// critical below 100, and has recovered at 320.
func hostWith(headroom int64) pressure.Scope {
	s := pressure.Scope{
		Kind: pressure.Host, Name: "host", Sized: true,
		Limit: 1000, Used: 1000 - headroom, ParkBelow: 300, RefuseBelow: 100,
	}
	switch {
	case headroom < s.RefuseBelow:
		s.Level = pressure.Critical
	case headroom < s.ParkBelow:
		s.Level = pressure.Low
	}
	return s
}

func cgroupWith(headroom int64) pressure.Scope {
	s := hostWith(headroom)
	s.Kind, s.Name = pressure.Cgroup, "/cap"
	return s
}

func macAt(level pressure.Level) pressure.Scope {
	return pressure.Scope{Kind: pressure.Host, Name: "host", Level: level}
}

// paceStory runs a pace on a fake clock, on which passes take no time.
type paceStory struct {
	Pace
	t        *testing.T
	now      time.Time
	settings model.Settings
	// The world: what is read, how many sessions pressure can park, and who has the lock.
	readings []pressure.Scope
	off      bool
	parkable int
	locked   bool
}

// newPaceStory begins just after the first survey, with plenty of room.
func newPaceStory(t *testing.T) *paceStory {
	t.Helper()
	s := &paceStory{t: t, now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), readings: []pressure.Scope{hostWith(900)}}
	s.settings.Survey.Every, s.settings.Schedule.Every = time.Minute, 30*time.Minute
	s.Set(s.now, s.settings)
	s.over(time.Second/10, "0s survey")
	s.now = s.lastPass
	return s
}

func (s *paceStory) read(scopes ...pressure.Scope) { s.readings = scopes }

// over lets time pass, and checks the passes that come, each timed from the start of the call.
func (s *paceStory) over(stretch time.Duration, want string) {
	s.t.Helper()
	if got := strings.Join(s.run(stretch), ", "); got != want {
		s.t.Fatalf("the passes were\n\t%s\nwant\n\t%s", got, want)
	}
}

func (s *paceStory) run(stretch time.Duration) (passes []string) {
	s.t.Helper()
	for start, end := s.now, s.now.Add(stretch); s.now.Before(end); {
		s.Observe(s.now, s.readings, s.off)
		Occasion, in := s.Next(s.now)
		if in > 0 {
			s.now = s.now.Add(min(in, pressure.NextPoll(s.readings), end.Sub(s.now)))
			continue
		}
		if passes = append(passes, fmt.Sprint(s.now.Sub(start), s.pass(Occasion))); len(passes) > 1000 {
			s.t.Fatalf("it spins: %v", passes[:10])
		}
	}
	return passes
}

func (s *paceStory) pass(o Occasion) (story string) {
	short, mayPark := s.Allows(s.now, o)
	result := FreedNothing
	if o.Periodic {
		story += " survey"
	}
	if o.Scheduled {
		story += " schedule"
	}
	for _, scope := range short {
		story += " " + scope.Level.String()
	}
	switch {
	case !mayPark:
		story += " held"
	case s.locked:
		result = Blocked
	case len(short) > 0 && s.parkable > 0:
		story, result = story+" parks", FreedMemory
		s.parkable--
	}
	s.Passed(s.now, o, result)
	return " " + strings.TrimSpace(story)
}

func TestPaceAtRestKeepsToItsTwoClocks(t *testing.T) {
	s := newPaceStory(t)
	s.over(150*time.Second, "1m0s survey, 2m0s survey")
	s.run(27 * time.Minute)
	s.over(2*time.Minute, "30s survey schedule, 1m30s survey")
}

func TestPaceAnswersACrossingAtOnceAndMeasuresAgainAfterAPark(t *testing.T) {
	s := newPaceStory(t)
	s.over(10*time.Second, "")
	s.parkable = 2
	s.read(hostWith(250))
	s.over(time.Second, "0s low parks, 0s survey low parks, 0s survey low")
	s.read(hostWith(400))
	s.over(30*time.Second, "")
	s.read(hostWith(250))
	s.over(time.Second, "0s low")
}

func TestPaceRetriesEverLessOften(t *testing.T) {
	s := newPaceStory(t)
	s.read(hostWith(250))
	s.over(150*time.Second, "0s low, 1.1s low, 3.3s low, 7.7s low, 16.5s low, 34.1s low, 1m0s survey low, 2m0s survey low")

	// Getting worse is news, and while it is critical no wait is long.
	s.read(hostWith(50))
	s.over(29*time.Second, "0s critical, 1.1s critical, 3.3s critical, 7.7s critical, 16.5s critical, 26.5s critical")
}

func TestPaceAnswersOneScopeWhileAnotherIsLowAllDay(t *testing.T) {
	s := newPaceStory(t)
	s.read(cgroupWith(900), hostWith(250))
	s.run(10*time.Minute + time.Second)
	for range 2 {
		s.read(cgroupWith(250), hostWith(250))
		s.over(2*time.Second, "0s low low, 1.1s low low")
		s.read(cgroupWith(900), hostWith(250))
		s.over(time.Second, "")
	}
}

func TestPaceTakesHoveringAboutALineForOneShortage(t *testing.T) {
	for _, line := range []int64{300, 100} {
		s := newPaceStory(t)
		var passes []string
		for i := range int64(120) {
			s.read(hostWith(line - 5 + i%2*10))
			passes = append(passes, s.run(time.Second/2)...)
		}
		if len(passes) > 10 {
			t.Errorf("about %d, a minute had %d passes", line, len(passes))
		}
	}
}

func TestPaceParksNothingWhilePausedAndCatchesUpAfter(t *testing.T) {
	s := newPaceStory(t)
	s.off, s.parkable = true, 1
	s.read(hostWith(50))
	s.over(90*time.Second, "1m0s survey held")
	s.off = false
	s.over(time.Second, "0s critical parks, 0s survey critical")
}

func TestPaceGivesBackATurnLostToTheLock(t *testing.T) {
	s := newPaceStory(t)
	s.run(30 * time.Minute)
	s.locked = true
	s.over(90*time.Second, "0s survey schedule, 1m0s survey schedule")
	s.locked = false
	s.over(2*time.Minute, "30s survey schedule, 1m30s survey")

	s.locked, s.parkable = true, 1
	s.read(hostWith(250))
	s.over(3*time.Second, "0s low, 1.1s low, 2.2s low")
	s.locked = false
	s.over(time.Second, "300ms low parks, 300ms survey low")
}

func TestPaceGivesGraceAfterASleep(t *testing.T) {
	s := newPaceStory(t)
	s.now = s.now.Add(8 * time.Hour)
	s.Wake(s.now)
	s.read(hostWith(250))
	s.over(121*time.Second, "0s survey held, 1m0s survey held, 2m0s survey low")
	s.read(hostWith(900))
	s.run(27*time.Minute + 58*time.Second)
	s.over(2*time.Second, "1s survey schedule")

	s.Wake(s.now)
	s.read(hostWith(50))
	s.over(time.Second, "0s survey critical")
}

func TestPaceBelievesOnlyALastingWarningFromMacOS(t *testing.T) {
	s := newPaceStory(t)
	s.parkable = 9
	s.run(10 * time.Second)
	s.read(macAt(pressure.Low))
	s.over(55*time.Second, "50s survey")
	s.read(macAt(pressure.OK))
	s.over(5*time.Second, "")
	s.read(macAt(pressure.Low))
	s.over(3*time.Minute, "50s survey, 1m50s survey low parks, 2m50s survey low parks")

	// The level lags behind a park, so even at critical the next one waits.
	s.read(macAt(pressure.Critical))
	s.over(25*time.Second, "0s critical parks, 10s critical parks, 20s critical parks")
}

func TestPaceTakesNewSettings(t *testing.T) {
	s := newPaceStory(t)
	s.run(28 * time.Minute)
	s.settings.Survey.Every = time.Hour
	s.Set(s.now, s.settings)
	s.over(3*time.Minute, "0s survey, 2m0s schedule") // not put off

	s.settings.Schedule.Every = 45 * time.Second
	s.Set(s.now, s.settings)
	s.over(time.Minute, "0s survey, 45s schedule") // brought forward

	s.Wake(s.now)
	s.Set(s.now, s.settings)
	s.over(121*time.Second, "0s survey held, 2m0s schedule") // but not into the grace
}

func TestLostTime(t *testing.T) {
	before := time.Now()
	for gap, want := range map[time.Duration]bool{
		0: false, 2 * time.Second: false, 20 * time.Second: false, -time.Second: false,
		time.Minute: true, 8 * time.Hour: true, -time.Hour: true,
	} {
		if _, lost := LostTime(before, before.Add(gap), 2*time.Second); lost != want {
			t.Errorf("a rest of 2s that took %v: lost is %v", gap, lost)
		}
	}
}
