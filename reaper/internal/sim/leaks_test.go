package sim

import (
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

func TestASessionOverItsLimitIsParkedWhateverTheHeadroom(t *testing.T) {
	for name, limit := range map[string]pressure.Line{"size": {Set: true, Bytes: gibibyte}, "share": {Set: true, Share: 0.125}} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				s.Settings.Pressure.SessionLimit, s.Settings.Pressure.Idle, s.droverDelay = limit, 2*time.Minute, time.Millisecond
				small, large, drafting := s.Session(Habits{}), s.Session(Habits{Helper: true}), s.Session(Habits{})
				s.Do(func() {
					large.running.helper.memory, drafting.running.process.memory = gibibyte/2+1, gibibyte+1
					drafting.running.pane.send(input{text: userText})
				})
				s.watch()
				s.throughout(time.Minute, "it has its idle time", large.untouched)
				s.within(2*time.Minute, "it is parked, and keeps its window", large.isParked)
				s.now("the reason is told", func() bool {
					return large.record().Trigger == shelf.Pressure && s.logged("over the session limit") == 1
				})

				s.Do(func() {
					large.open()
					large.running.process.memory = gibibyte + 1
				})
				s.throughout(50*time.Minute, "the rest run, and so does one that came straight back", func() bool {
					return small.untouched() && drafting.untouched() && large.untouched()
				})
			})
		})
	}
}

// burners returns a session whose agent uses a fifth of a core, one whose helper does,
// and one like the first that is in doubt.
func (s story) burners() (own, child, doubted *Session) {
	s.Settings.Agents[agentName] = model.AgentSettings{Park: true, Idle: model.Never, CPUQuiet: 2 * time.Second}
	own, child, doubted = s.Session(Habits{Helper: true}), s.Session(Habits{Helper: true}), s.Session(Habits{Doubt: true})
	s.Do(func() {
		own.running.process.burn, child.running.helper.burn, doubted.running.process.burn = 0.2, 0.2, 0.2
	})
	return own, child, doubted
}

func TestTheAgentsOwnBurnHoldsOnlyUntilTheSchedulesIdleTime(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Schedule.Idle = 10 * time.Minute
		own, child, doubted := s.burners()
		s.watch()
		s.squeeze(low)
		s.throughout(9*time.Minute, "pressure leaves it", own.untouched)
		s.within(2*time.Minute, "it is parked", own.isParked)
		s.throughout(20*time.Minute, "the others run", func() bool { return child.untouched() && doubted.untouched() })
	})
}

func TestTheAgentsOwnBurnDoesNotHoldPastTheSessionLimit(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Pressure.SessionLimit = pressure.Line{Set: true, Bytes: gibibyte / 4}
		own, child, doubted := s.burners()
		s.Daemon(false)
		s.within(time.Minute, "it is parked", own.isParked)
		s.throughout(10*time.Minute, "the others run", func() bool { return child.untouched() && doubted.untouched() })
	})
}

func TestAChildThatGetsBusyAfterTheSurveyStopsThePark(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Pressure.SessionLimit = pressure.Line{Set: true, Bytes: gibibyte / 4}
		own, _, _ := s.burners()
		s.Before("lock "+own.ID, func(*Reaper) { own.running.helper.burn = 1 })
		s.Daemon(false)
		s.within(time.Minute, "it is chosen", func() bool { return len(s.hooks) == 0 })
		s.throughout(5*time.Minute, "it runs", own.untouched)
	})
}
