package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/report"
	"github.com/reaper/reaper/reaper/internal/resume"
	"github.com/reaper/reaper/reaper/internal/world"
)

// A crash is staged at every call of a park in turn, with every way of exiting.
func TestACrashAtAnyCallLosesNothing(t *testing.T) {
	for name, habits := range map[string]Habits{
		"in a shell": {Helper: true}, "as the pane's root": {Root: true}, "by signal": {Root: true, BySignal: true}, "asking": {Asks: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for calls, survived := 0, false; !survived; calls++ {
				synctest.Test(t, func(t *testing.T) { survived = crashAfter(story{New(1), t}, calls, habits) })
			}
		})
	}
}

func crashAfter(s story, calls int, habits Habits) (survived bool) {
	defer s.Close()
	a := s.Session(habits)
	s.Do(func() {
		for range calls {
			s.hooks = append(s.hooks, &hook{do: func(*Reaper) {}})
		}
		survived = true
		s.hooks = append(s.hooks, &hook{do: func(r *Reaper) { survived = false; r.crash() }})
	})
	_ = s.Run("park-now", ParkNow) // it has crashed
	s.Do(func() { s.hooks = nil })
	for _, wait := range []time.Duration{time.Second, time.Minute, 5 * time.Minute} {
		time.Sleep(wait)
		s.succeeds("park-now", tidy)
	}
	s.Do(func() {
		if !a.isParked() && !a.untouched() || a.last != nil && a.last.helper != nil && !a.last.helper.gone || len(s.broken) > 0 {
			s.t.Fatalf("after a crash at call %d:\n%s", calls, strings.Join(s.trace, "\n"))
		}
	})
	return survived
}

func TestAnExitCommandThatShowsLateIsErased(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.Before(pasteExit, func(*Reaper) { a.running.stall(40 * time.Second) })
		s.fails("park-now", ParkNow, "did not show")
		s.now("the attempt stays open", func() bool { return a.record().State == shelf.Parking })
		s.Daemon(false)
		s.within(time.Minute, "the text shows", func() bool { return a.running.box == exitCommand })
		s.within(time.Minute, "it is erased", a.untouched)
	})
}

func TestAnEnterThatIsObeyedLateIsAPark(t *testing.T) {
	for _, stall := range []time.Duration{21 * time.Second, 26 * time.Second, 40 * time.Second, 4 * time.Minute, 20 * time.Minute} {
		t.Run(stall.String(), func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{Root: true, ExitDelay: 3 * time.Second})
				s.Before(pressEnter, func(*Reaper) { a.running.stall(stall) })
				_ = s.Run("park-now", ParkNow) // the shortest stall is waited out
				s.Daemon(false)
				s.within(stall+time.Minute, "it is parked", a.isParked)
			})
		})
	}
}

func TestAnAgentThatWillNotExitIsLeftRunning(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{Refuses: true, Root: true})
		s.fails("park-now", ParkNow, "did not exit within 20s")
		s.wantSkipped(s.pass(model.Request{Only: []string{a.ID}}), a, agent.Backoff) // it may yet obey the first order
		s.succeeds("status", func(ctx context.Context, w *world.World) error {
			status, err := report.Full(ctx, w)
			if open := status.Parked[0]; open.State != shelf.Parking || open.Freed != 0 {
				s.t.Errorf("an open attempt is given as %+v", open)
			}
			return err
		})

		s.Do(func() { a.running.pane.send(input{text: exitCommand}) })
		time.Sleep(6 * time.Minute)
		s.succeeds("park-now", tidy)
		s.now("the user's own exit command stays", func() bool { return a.running.box == exitCommand && a.record().ID == "" })
	})
}

func TestAQuestionGetsOneEscapeAndIsNotAskedAgain(t *testing.T) {
	for name, disturb := range map[string]func(story, *Session){
		"at once":       func(story, *Session) {},
		"after a crash": func(s story, _ *Session) { s.Before(pressEscape, crash) },
		"by a slow one": func(s story, a *Session) {
			s.Before(pressEscape, func(*Reaper) { a.running.stall(time.Minute) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{Asks: true})
				disturb(s, a)
				_ = s.Run("park-now", ParkNow) // it fails, or crashes
				s.Daemon(false)
				s.within(2*time.Minute, "it is put back", a.untouched)
				s.now("there was one Escape", func() bool { return a.running.escapes == 1 })
				time.Sleep(time.Second)
				s.wantSkipped(s.pass(atOnce), a, agent.Scheduled)
			})
		})
	}
}

// Each of these comes after the survey, and shows in only one place.
func TestWhatChangesBeforeAKeyStopsThePark(t *testing.T) {
	changes := map[agent.Code]func(*agentProcess){
		agent.Draft:        func(a *agentProcess) { a.receive(input{text: userText}) },
		agent.OnScreen:     func(a *agentProcess) { a.pane.watched = true },
		agent.CopyMode:     func(a *agentProcess) { a.pane.inMode = true },
		agent.Synchronized: func(a *agentProcess) { a.pane.synchronized = true },
		agent.Kept:         func(a *agentProcess) { a.pane.set(keepOption, "on") },
		agent.Busy:         func(a *agentProcess) { a.busySince = time.Now() },
		agent.Dialog:       func(a *agentProcess) { a.dialogSince = time.Now() },
		agent.Suspended:    func(a *agentProcess) { a.suspended = true },
		agent.Active:       func(a *agentProcess) { a.lastActive = time.Now() },
	}
	for _, call := range []string{"lock session-A", "save session-A as pasting", "save session-A as ordered"} {
		for code, change := range changes {
			t.Run(call+"/"+string(code), func(t *testing.T) {
				tell(t, func(s story) {
					a := s.Session(Habits{})
					s.Before(call, func(*Reaper) { change(a.running) })
					s.wantSkipped(s.pass(atOnce), a, code)
					s.Do(a.running.relax)
					s.succeeds("park-now", tidy)
					s.now("nothing is left of the attempt", a.untouched)
				})
			})
		}
	}
}

func TestAWayOutThatBecomesUnsafeIsNotTaken(t *testing.T) {
	for name, test := range map[string]struct{ before, after Habits }{
		"the exit command": {Habits{}, Habits{BySignal: true}},
		"a new doubt":      {Habits{}, Habits{Doubt: true}},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(test.before)
				s.Before("save session-A as ordered", func(*Reaper) { a.Habits = test.after })
				s.wantSkipped(s.pass(atOnce), a, agent.Active)
				s.now("nothing is left of the attempt", a.untouched)
			})
		})
	}
}

func TestKeysThatAnAgentHasYetToReadHoldEnterBack(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.Before("save session-A as ordered", func(*Reaper) {
			a.running.stall(time.Minute)
			a.running.pane.send(input{text: userText})
		})
		s.fails("park-now", ParkNow, "did not keep still")
		s.Daemon(false)
		s.within(2*time.Minute, "the draft alone is left", func() bool { return a.untouched() && a.running.box == userText })
	})
}

func TestNoKeyWithoutItsRecord(t *testing.T) {
	for _, call := range []string{"write session-A screen.txt", "save session-A as recorded", "save session-A as pasting", "save session-A as ordered"} {
		t.Run(call, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{Root: true})
				s.Before(call, func(*Reaper) { s.fillDisk(true) })
				s.fails("park-now", ParkNow, "cannot write the way back")
				s.now("nothing is left of the attempt", a.untouched)
			})
		})
	}
}

func TestADiskThatFillsAfterTheExitCostsNoCommand(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.Before(pressEnter, func(*Reaper) { s.fillDisk(true) })
		s.fails("park-now", ParkNow, "no space")
		s.now("the command is typed", func() bool { return strings.Contains(a.last.pane.line, a.ID) })
		s.Do(func() { s.fillDisk(false) })
		s.succeeds("park-now", tidy)
		s.now("it is parked", a.isParked)
	})
}

func TestTmuxHangsInAPark(t *testing.T) {
	for call, after := range map[string]func(*Session) bool{
		pasteExit: (*Session).untouched, "save session-A as ordered": (*Session).untouched, "respawn": (*Session).isParked,
	} {
		t.Run(call, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{Root: true})
				s.Before(call, func(*Reaper) { s.servers[0].hang(time.Minute) })
				s.fails("park-now", ParkNow, "tmux did not answer")
				s.Daemon(false)
				s.within(7*time.Minute, "the attempt ends", func() bool { return after(a) })
			})
		})
	}
}

func TestARestartedServersPaneIsNotMistakenForTheOld(t *testing.T) {
	for _, call := range []string{pasteExit, pressEnter, afterExit, pasteLine} {
		t.Run(call, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{})
				var heir *pane
				s.Before(call, func(*Reaper) {
					s.servers[0].kill()
					heir = s.startServer(sockets[0]).newPane()
					heir.startShell()
				})
				_ = s.Run("park-now", ParkNow) // either way it has gone
				s.succeeds("park-now", tidy)
				s.now("its pane is gone, and the new one is clean", func() bool {
					return a.record().State == shelf.PaneGone && heir.id == a.last.pane.id && heir.line == "" && len(heir.options) == 0
				})
			})
		})
	}
}

func TestBothConversationsAreKeptWhenTheHintNamesAnother(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{Misnames: true})
		s.fails("park-now", ParkNow, "named the conversation stranger")
		s.now("both are on the shelf, and nothing is typed", func() bool {
			other := s.disk.records["stranger"]
			return a.record().State == shelf.Parked && a.last.pane.line == "" &&
				other.State == shelf.Parked && slices.Equal(other.Launch.Resume, []string{agentName, "--resume", "stranger"})
		})
	})
}

func TestAnAttemptOfTheReleasedFormatIsTakenUp(t *testing.T) {
	for name, test := range map[string]struct {
		crashAt string
		exits   bool
	}{"pasted": {"save session-A as ordered", false}, "sent": {"wait ", true}} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{Root: true, ExitDelay: 3 * time.Second})
				s.Before(test.crashAt, crash)
				_ = s.Run("park-now", ParkNow) // it has crashed
				s.Do(func() {
					record := a.record()
					old := record.Attempt
					record.Revision, record.Attempt = 0, &shelf.Attempt{Sent: old.Sent, Root: old.Root, RemainOnExit: old.RemainOnExit}
					s.disk.records[a.ID] = record
				})
				s.succeeds("park-now", tidy)
				s.now("it has ended", func() bool { return a.isParked() == test.exits && a.untouched() != test.exits })
			})
		})
	}
}

func TestAPaneIDNamesOneServersPane(t *testing.T) {
	tell(t, func(s story) {
		here, there, alone := s.Session(Habits{}), s.Session(Habits{Server: 1}), s.Session(Habits{Server: 1})
		only := func(pane string) model.Report { return s.pass(model.Request{Only: []string{pane}}) }
		if report := only("%0"); len(report.Sessions) > 0 || len(report.Unmatched) != 1 || !strings.Contains(fmt.Sprint(report.Problem), "several tmux servers") {
			t.Errorf("outside tmux the report is %+v", report)
		}

		s.Do(func() { s.env = map[string]string{"TMUX": strings.TrimPrefix(s.servers[0].env[0], "TMUX=")} })
		if report := only("%1"); len(report.Sessions) > 0 {
			t.Errorf("another server's pane was taken: %+v", report)
		}
		only("%0")
		s.now("the caller's alone is parked", func() bool { return here.isParked() && there.runs() && alone.runs() })

		s.Do(func() { s.env = nil })
		s.succeeds("park-now", ParkNow)
		s.fails("wake", wake("%0"), "several tmux servers")
		s.Do(func() { s.env = map[string]string{"TMUX": strings.TrimPrefix(s.servers[1].env[0], "TMUX=")} })
		s.succeeds("wake", wake("%0"))
		s.now("the caller's alone is woken", func() bool { return there.runs() && here.isParked() })
	})
}

func TestRecoveryLeavesWhatWasTypedSince(t *testing.T) {
	const mention = "what does " + exitCommand + " do"
	for call, typed := range map[string]string{"save session-A as pasting": mention, "save session-A as ordered": userText, afterExit: "git sta"} {
		t.Run(call, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{})
				p := a.running.pane
				s.Before(call, crash)
				_ = s.Run("park-now", ParkNow) // it has crashed
				time.Sleep(time.Second)
				s.Do(func() { p.send(input{text: typed}) })
				s.succeeds("park-now", tidy)
				s.now("the user's text alone is there", func() bool {
					if a.runs() {
						return a.running.box == typed && a.record().ID == ""
					}
					return p.line == typed && a.record().State == shelf.Parked
				})
			})
		})
	}
}

func TestALeftoverExitCommandIsNoDraft(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.Before("save session-A as ordered", crash)
		_ = s.Run("park-now", ParkNow) // it has crashed
		s.succeeds("park-now", ParkNow)
		s.now("it is parked", a.isParked)
	})
}

func TestAnUndoneAttemptPutsTheEarlierRecordBack(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.succeeds("park-now", ParkNow)
		s.succeeds("wake", wake(a.ID))
		s.Before("save session-A as ordered", func(*Reaper) { a.running.pane.set(keepOption, "on") })
		s.wantSkipped(s.pass(atOnce), a, agent.Kept)
		s.now("it is on record as resumed", func() bool { return a.untouched() && a.record().State == shelf.Resumed })
	})
}

func TestAnAgentThatIsSlowToEchoIsWaitedFor(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.Before("paste "+message, func(*Reaper) { a.running.stall(3 * time.Second) })
		s.succeeds("send", func(ctx context.Context, w *world.World) error {
			return resume.Send(ctx, w, a.ID, message, time.Minute, false)
		})
		time.Sleep(time.Minute)
		s.Before(pasteExit, func(*Reaper) { a.running.stall(15 * time.Second) })
		s.succeeds("park-now", ParkNow)
		s.now("it had the message, and is parked", func() bool { return len(a.turns) == 1 && a.isParked() })
	})
}
