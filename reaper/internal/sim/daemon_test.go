package sim

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/resume"
	"github.com/reaper/reaper/reaper/internal/world"
)

const (
	// low is a shortage that one park ends.
	low   = 2*gibibyte - gibibyte/8
	ample = 4 * gibibyte
)

func (s story) squeeze(free int64) { s.Do(func() { s.leave(free) }) }

// nearTheLine has the sampler poll as fast as it does.
func (s story) nearTheLine() {
	s.squeeze(2*gibibyte + gibibyte/4)
	time.Sleep(5 * time.Second)
}

func TestPressureParksAsFewAsItMust(t *testing.T) {
	tell(t, func(s story) {
		first, second, third := s.Session(Habits{ExitDelay: 5 * time.Second}), s.Session(Habits{}), s.Session(Habits{})
		s.watch()
		s.nearTheLine()
		s.squeeze(low)
		s.within(400*time.Millisecond, "the first key", func() bool { return first.running.box != "" || first.running.ordered })
		s.throughout(2*time.Second, "the first is counted on", second.untouched)
		s.squeeze(low - gibibyte/2)
		s.within(time.Second, "growth is answered meanwhile", func() bool { return second.isParked() && first.runs() })
		s.throughout(time.Minute, "the third runs", third.untouched)
		s.now("each turn is told once", func() bool { return s.logged("memory is low (") == 1 && s.logged("memory is ok again") == 1 })
	})
}

func TestAParkIsCalledOffOnceMemoryIsNoLongerShort(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.watch()
		s.Before("lock session-A", func(*Reaper) { s.leave(ample) })
		s.squeeze(low)
		s.within(5*time.Second, "it is called off", func() bool { return s.logged("memory is no longer short") == 1 })
		s.throughout(time.Minute, "it runs", a.untouched)
	})
}

func TestASuspendedCommandAndAHungServerHoldUpOnlyTheirOwn(t *testing.T) {
	tell(t, func(s story) {
		woken, unreachable, messaged := s.Session(Habits{}), s.Session(Habits{Server: 1}), s.Session(Habits{})
		time.Sleep(time.Second)
		free := s.Session(Habits{})
		s.pass(model.Request{Only: []string{woken.ID}})
		s.watch()
		s.nearTheLine()

		s.Before(pressEnter, func(r *Reaper) { r.suspend(time.Hour) })
		s.Start("wake", wake(woken.ID))
		s.Before("paste "+message, func(r *Reaper) { r.suspend(time.Hour) })
		s.Start("send", func(ctx context.Context, w *world.World) error {
			return resume.Send(ctx, w, messaged.ID, message, time.Minute, false)
		})
		s.within(time.Second, "both are suspended", func() bool { return len(s.hooks) == 0 })
		s.Do(func() { unreachable.running.pane.server.hang(time.Hour) })

		s.squeeze(low)
		s.within(time.Second, "the first key", func() bool { return !free.untouched() })
		s.within(time.Second, "it is parked", free.isParked)
	})
}

func TestADaemonThatHasJustStartedNeedsNoSurveyToAnswerAShortage(t *testing.T) {
	tell(t, func(s story) {
		unreachable := s.Session(Habits{Server: 1})
		time.Sleep(time.Second)
		free := s.Session(Habits{})
		time.Sleep(s.Settings.Pressure.Idle)
		s.Daemon(false)
		s.nearTheLine()
		s.Do(func() { unreachable.running.pane.server.hang(time.Hour) })
		s.squeeze(low)
		s.within(time.Second, "the first key", func() bool { return !free.untouched() })
	})
}

func TestPressureGoesAheadOfDrover(t *testing.T) {
	tell(t, func(s story) {
		s.droverDelay, s.Settings.Schedule.Idle = time.Hour, time.Minute
		var sessions []*Session
		for range park.Slots + 2 {
			sessions = append(sessions, s.Session(Habits{}))
		}
		s.nearTheLine()
		s.Daemon(false)
		asked := false
		s.Before("drover", func(*Reaper) { asked = true })
		s.within(2*time.Minute, "Drover is asked", func() bool { return asked })
		s.squeeze(low)
		s.within(time.Second, "a park", func() bool { return slices.ContainsFunc(sessions, (*Session).isParked) })
	})
}

func TestAutoOffStopsTheParksThatAreQueued(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Schedule.Idle = time.Minute
		var sessions []*Session
		for range 3 * park.Slots {
			sessions = append(sessions, s.Session(Habits{ExitDelay: 500 * time.Millisecond}))
		}
		s.Daemon(false)
		s.within(2*time.Minute, "the first parks", func() bool { return !sessions[0].runs() || sessions[0].running.ordered })
		s.Do(func() { s.disk.pausedAt = time.Now() })
		time.Sleep(time.Minute)
		s.now("only those under way went on", func() bool {
			return len(slices.DeleteFunc(slices.Clone(sessions), (*Session).untouched)) <= park.Slots
		})
	})
}

func TestTheGateTriesTheNextWhenItsFirstPickObjects(t *testing.T) {
	tell(t, func(s story) {
		first, second := s.Session(Habits{}), s.Session(Habits{})
		s.Do(func() { second.running.process.memory = 2 * gibibyte; first.running.process.memory = 3 * gibibyte })
		time.Sleep(time.Minute)
		s.squeeze(gibibyte / 2)
		s.Before("lock session-A", func(*Reaper) { first.running.receive(input{text: userText}) })
		s.succeeds("gate", Gate)
		s.now("the second made room", func() bool { return first.untouched() && second.isParked() })
	})
}

func TestADeletedStateFolderKeepsItsDaemonAndItsPause(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.Do(func() { s.disk.pausedAt = time.Now() })
		first := s.watch()
		s.squeeze(low)
		s.Do(s.deleteStateFolder)
		s.throughout(time.Minute, "nothing is parked", a.untouched)
		s.now("it is paused, and known to run", func() bool { return !s.disk.pausedAt.IsZero() && s.disk.snapshot.Daemon == first.process.id })

		s.Do(func() { s.disk.pausedAt = time.Time{} })
		s.within(5*time.Second, "auto on works", a.isParked)
	})
}

func TestLostSessionsAreKept(t *testing.T) {
	for name, lose := range map[string]func(story, *Reaper){
		"while the disk is full": func(s story, _ *Reaper) {
			s.Do(func() { s.fillDisk(true); s.servers[0].kill() })
			time.Sleep(time.Minute)
			s.Do(func() { s.fillDisk(false) })
		},
		"by a dry run after a reboot": func(s story, first *Reaper) {
			s.Do(func() { first.crash(); s.servers[0].kill() })
			s.Daemon(true)
		},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{})
				lose(s, s.watch())
				time.Sleep(time.Minute)
				s.succeeds("restore", Restore)
				s.now("it has a window", a.isParked)
			})
		})
	}
}

func (s story) parkAndLoseThePane() *Session {
	a := s.Session(Habits{})
	s.succeeds("park-now", ParkNow)
	s.Do(func() { a.last.pane.close() })
	return a
}

func TestACommandThatTmuxDidNotTakeIsTypedLater(t *testing.T) {
	for _, call := range []string{"set @reaper-parked", `press "\x03"`, pasteLine} {
		t.Run(call, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.parkAndLoseThePane()
				for range 2 { // in the restore, and again while it is owed
					s.Before(call, func(*Reaper) { s.servers[0].hang(8 * time.Second) })
				}
				s.fails("restore", Restore, "tmux did not answer")
				s.Daemon(false)
				s.within(2*time.Minute, "the command is typed", a.isParked)
			})
		})
	}
}

func TestTidyingDoesNotUndoARestore(t *testing.T) {
	tell(t, func(s story) {
		a := s.parkAndLoseThePane()
		// The daemon has seen that the old pane is gone, and is about to say so.
		s.Before("lock session-A", func(r *Reaper) { r.pausedUntil = time.Now().Add(3 * time.Second) })
		s.Daemon(false)
		s.within(time.Second, "its chore begins", func() bool { return len(s.hooks) == 0 })
		s.succeeds("restore", Restore)
		s.throughout(time.Minute, "it stays parked in its new pane", a.isParked)
	})
}

func TestIdleTimeRunsFromWhenTheViewerLeft(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Pressure.HostIdle = 2 * time.Minute
		a := s.Session(Habits{})
		time.Sleep(time.Hour)
		s.Do(func() { a.running.pane.watched = true })
		s.watch()
		s.squeeze(low)
		time.Sleep(time.Minute)
		s.Do(func() { a.running.pane.watched = false })
		s.throughout(2*time.Minute, "it runs", a.untouched)
		s.within(30*time.Second, "it is parked", a.isParked)
	})
}

func TestASessionInDoubtWaitsForTheScheduleAndIsNeverSignalled(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Schedule.Idle = 10 * time.Minute
		doubted, cornered := s.Session(Habits{Doubt: true}), s.Session(Habits{Doubt: true, BySignal: true})
		s.watch()
		s.squeeze(gibibyte / 2)
		s.wantSkipped(s.pass(model.Request{Only: []string{doubted.ID}}), doubted, agent.Active)
		s.wantSkipped(s.pass(model.Request{Free: gibibyte}), doubted, agent.Active)
		s.fails("gate", Gate, "close or park a session")
		s.throughout(9*time.Minute, "it runs", doubted.untouched)
		s.within(2*time.Minute, "it is parked", doubted.isParked)
		s.throughout(time.Minute, "the other runs", cornered.untouched)
	})
}

func TestASleepDoesNotPassForIdleTime(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Schedule.Idle = time.Hour
		a := s.Session(Habits{})
		r := s.watch()
		s.Do(func() { r.suspend(8 * time.Hour); r.lastReading = time.Time{} })
		time.Sleep(8 * time.Hour)
		s.throughout(policy.WakeGrace-5*time.Second, "it runs", a.untouched)
		s.within(time.Minute, "it is parked", a.isParked)
	})
}

func TestSIGTERMFinishesTheParksUnderWayAndBeginsNoMore(t *testing.T) {
	for name, start := range map[string]func(story) *Reaper{
		"daemon":   func(s story) *Reaper { return s.Daemon(false) },
		"park-now": func(s story) *Reaper { return s.Start("park-now", ParkNow) },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				s.Settings.Schedule.Idle = time.Second
				var sessions []*Session
				for range park.Slots + 1 {
					sessions = append(sessions, s.Session(Habits{Root: true}))
				}
				s.Before(pasteExit, func(r *Reaper) { r.Stop() })
				r := start(s)
				s.within(time.Minute, "it ends", func() bool { return r.Done })
				s.now("all but one are parked", func() bool {
					rest := slices.DeleteFunc(slices.Clone(sessions), (*Session).isParked)
					return r.Err == nil && len(rest) == 1 && rest[0].untouched()
				})
			})
		})
	}
}

func TestAFailureBindsOnlyTheDaemon(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Schedule.Idle = time.Second
		a := s.Session(Habits{})
		s.Before("text in", func(*Reaper) { s.servers[0].hang(6 * time.Second) })
		s.Daemon(false)
		s.within(time.Minute, "it fails", func() bool { return s.logged("could not park") == 1 })
		s.throughout(4*time.Minute, "the daemon backs off", a.untouched)
		s.succeeds("park-now", ParkNow)
		s.now("a command does not", a.isParked)
	})
}

func TestTheScheduleTakesItsTurnOnceTheLockIsFree(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Schedule.Idle, s.Settings.Schedule.Every = time.Minute, time.Hour
		a := s.Session(Habits{})
		s.watch()
		s.Start("other", func(ctx context.Context, w *world.World) error {
			unlock, err := w.Lock(ctx, a.ID, 0)
			if err != nil {
				return err
			}
			defer unlock()
			return world.Sleep(ctx, 65*time.Minute)
		})
		s.throughout(64*time.Minute, "it runs", a.untouched)
		s.within(2*time.Minute, "it is parked, well before the next turn", a.isParked)
	})
}

func TestAWantedSessionIsSparedUntilItIsCritical(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.watch()
		s.squeeze(low)
		s.within(time.Minute, "it is parked", a.isParked)
		s.succeeds("wake", wake(a.ID))
		s.squeeze(low)
		s.throughout(5*time.Minute, "it is spared", a.untouched)
		s.squeeze(gibibyte / 2)
		s.within(time.Minute, "it is parked again", a.isParked)
	})
}
