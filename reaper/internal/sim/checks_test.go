package sim

// Each story here fails if one check, or one save, is taken out of a park.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shelve"
	"github.com/reaper/reaper/reaper/internal/world"
)

func TestWhatIsNoLongerTheChosenSessionGetsNoKey(t *testing.T) {
	for name, test := range map[string]struct {
		call   string
		change func(*Session)
		code   agent.Code
	}{
		"another conversation": {"lock session-A", func(a *Session) {
			other := *a
			other.ID, a.running.Session = "other", &other
		}, agent.Active},
		"another process with its pid": {"lock session-A", func(a *Session) {
			a.running.exit(byUser)
			a.startIn(a.last.pane)
		}, agent.NoConversation},
		"a pane that was respawned": {"look", func(a *Session) { a.running.pane.root = a.m.spawn("bash", nil, nil) }, agent.NoConversation},
		"a second holder":           {"lock session-A", func(a *Session) { a.twin = a.m.spawn("twin", nil, nil) }, agent.Unsupported},
		"another reaper's attempt": {"lock session-A", func(a *Session) {
			a.m.disk.records[a.ID] = shelf.Record{Conversation: agent.Conversation{ID: a.ID}, State: shelf.Parking, Attempt: &shelf.Attempt{Phase: model.Ordered}}
		}, agent.Backoff},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{})
				s.Before(test.call, func(*Reaper) { test.change(a) })
				s.wantSkipped(s.pass(atOnce), a, test.code)
				s.now("nothing was typed", func() bool { return !s.said(" types ") })
			})
		})
	}
}

func TestAutoOffHoldsBackAnEnter(t *testing.T) {
	tell(t, func(s story) {
		s.Settings.Schedule.Idle = time.Second
		a := s.Session(Habits{})
		s.Before(pasteExit, func(*Reaper) { s.disk.pausedAt = time.Now() })
		s.Daemon(false)
		s.within(time.Minute, "the paste", func() bool { return s.said(" types ") })
		s.within(time.Second, "it is taken back", a.untouched)
	})
}

func TestKeysThatTakeBackAreOnRecordFirst(t *testing.T) {
	for call, test := range map[string]struct {
		habits Habits
		phase  shelf.Phase
	}{pressEscape: {Habits{Asks: true}, model.Cancelling}, `press "\x15"`: {Habits{}, model.Erasing}} {
		t.Run(string(test.phase), func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(test.habits)
				if !a.Asks {
					s.Before("save session-A as ordered", func(*Reaper) { a.running.pane.set(keepOption, "on") })
				}
				var saved shelf.Attempt
				s.Before(call, func(*Reaper) { saved = *a.record().Attempt })
				_ = s.Run("park-now", ParkNow) // it is turned back either way
				s.now("a recovery would not press them again", func() bool { return saved.Phase == test.phase && !saved.Pressed.IsZero() })
			})
		})
	}
}

func TestAnAttemptThatCannotBeWithdrawnIsMarkedUndone(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.succeeds("park-now", ParkNow)
		s.succeeds("wake", wake(a.ID))
		s.Before("save session-A as ordered", func(*Reaper) { a.running.pane.set(keepOption, "on") })
		s.Before("save session-A as resumed", func(*Reaper) { s.fillDisk(true) })
		s.Before("save session-A as undone", func(*Reaper) { s.fillDisk(false) })
		s.pass(atOnce)
		s.now("it is undone", func() bool { return model.Stage(a.record()) == string(model.Undone) })
	})
}

func TestABoxThatIsOnlyAPictureGetsNoKeys(t *testing.T) {
	for name, leave := range map[string]func(*agentProcess){
		"stopped":           func(a *agentProcess) { a.stopped = true },
		"in the background": func(a *agentProcess) { a.suspended, a.inBackground = true, true },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{})
				s.Before("save session-A as ordered", func(r *Reaper) { leave(a.running); r.crash() })
				_ = s.Run("park-now", ParkNow) // it has crashed
				s.succeeds("park-now", tidy)
				s.now("nothing was erased", func() bool { return !s.said(`types "\x15"`) && a.record().State == shelf.Parking })
			})
		})
	}
}

func TestAHelpersIDIsNotTrustedAcrossARestartOfTheMachine(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{Helper: true})
		helper := a.running.helper
		s.Before("woken by", func(r *Reaper) { helper.started = time.Now(); r.crash() })
		_ = s.Run("park-now", ParkNow) // it has crashed
		s.succeeds("park-now", tidy)
		s.now("its heir lives", func() bool { return a.isParked() && !helper.gone })
	})
}

func TestATranscriptThatShrinksIsToldOf(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{Shrinks: true})
		s.succeeds("park-now", ParkNow)
		s.now("the record warns", func() bool { return strings.Contains(a.record().Warning, "shrank") })
	})
}

func TestAHintDoesNotReplaceTheRecordOfTheConversationThatItNames(t *testing.T) {
	tell(t, func(s story) {
		s.Session(Habits{Misnames: true})
		s.Before(afterExit, func(*Reaper) {
			s.disk.records["stranger"] = shelf.Record{Conversation: agent.Conversation{ID: "stranger"}, State: shelf.Closed, Title: "its own"}
		})
		s.fails("park-now", ParkNow, "named the conversation stranger")
		s.now("it is as it was", func() bool { return s.disk.records["stranger"].Title == "its own" })
	})
}

func TestAShelvedSessionIsOnRecordAsGoneBeforeItsWorktreeIsPutAway(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.succeeds("park", func(ctx context.Context, w *world.World) error {
			_, err := shelve.Session(ctx, w, a.ID, model.ShelveOptions{NoClose: true})
			return err
		})
		s.now("others in the worktree can see that", func() bool { return s.said("saves session-A as exited") })
	})
}

func TestAPaneThatIsSlowToDieStillGetsItsShell(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{Root: true})
		s.Before(afterExit, func(*Reaper) {
			zombie := s.spawn(agentName, nil, nil)
			zombie.id, a.last.pane.root = a.last.process.id, zombie
			s.after(time.Second, func() { s.exit(zombie) })
		})
		s.succeeds("park-now", ParkNow)
		s.now("it is parked", a.isParked)
	})
}

func TestClosingIsCheckedAgainAfterTheExit(t *testing.T) {
	for name, test := range map[string]struct {
		change func(story, *pane)
		closed bool
	}{
		"nothing changes": {func(story, *pane) {}, true},
		"a viewer comes":  {func(_ story, p *pane) { p.watched = true }, false},
		"a job starts":    {func(s story, p *pane) { s.spawn("job", p.shell, p) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				s.droverDelay = time.Millisecond
				a := s.Session(Habits{})
				s.Before(afterExit, func(*Reaper) { test.change(s, a.last.pane) })
				s.succeeds("park-now", ParkNow)
				s.now("the pane is closed only if nothing has changed", func() bool { return a.last.pane.gone == test.closed })
			})
		})
	}
}

func TestParkingForMemoryClosesNoWindow(t *testing.T) {
	tell(t, func(s story) {
		s.droverDelay = time.Millisecond
		a := s.Session(Habits{})
		time.Sleep(time.Minute)
		s.pass(model.Request{Free: 1})
		s.now("it is parked", a.isParked)
	})
}

func TestNothingIsTypedInAPaneThatHasBeenTakenOver(t *testing.T) {
	for name, test := range map[string]struct {
		change func(story, *pane)
		owed   bool
	}{
		"by a viewer":      {func(_ story, p *pane) { p.watched = true }, true},
		"by a program":     {func(s story, p *pane) { (&Session{ID: "other", m: s.Machine}).startIn(p) }, true},
		"by another shell": {func(s story, p *pane) { s.exit(p.shell); p.startShell() }, false},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				a := s.Session(Habits{})
				s.Before(afterExit, func(*Reaper) { test.change(s, a.last.pane) })
				s.succeeds("park-now", ParkNow)
				s.now("the pane is left alone", func() bool {
					return a.record().Pane.Owed == test.owed && !s.said(`types "\x03"`) && a.last.pane.options[model.ParkedOption] == ""
				})
			})
		})
	}
}

func TestNothingIsPaintedOverALineInUse(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		p, echoed := a.running.pane, false
		s.beforeEach("look", func() bool {
			if echoed {
				p.line = "git sta"
				return true
			}
			echoed = strings.Contains(p.line, a.ID)
			return false
		})
		s.succeeds("park-now", ParkNow)
		s.now("there is no banner", func() bool { return p.line == "git sta" && !slices.Contains(p.rows, "── parked ──") })
	})
}

func TestALineThatHasBeenEditedIsNotEntered(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.succeeds("park-now", ParkNow)
		s.Do(func() { a.last.pane.line = userText + a.last.pane.line })
		s.fails("wake", wake(a.ID), "cannot be woken in place")
	})
}

func TestDroppingASessionLeavesTheNextOneInItsPane(t *testing.T) {
	tell(t, func(s story) {
		first, next := s.Session(Habits{}), s.Session(Habits{})
		s.pass(model.Request{Only: []string{first.ID}})
		p := first.last.pane
		s.Do(func() {
			next.running.exit(byUser)
			p.line = ""
			next.startIn(p)
		})
		s.succeeds("park-now", ParkNow)
		s.succeeds("drop", func(ctx context.Context, w *world.World) error {
			_, err := shelve.Drop(ctx, w, first.ID)
			return err
		})
		s.now("its mark and its command stay", func() bool { return next.isParked() && p.options[model.ParkedOption] == next.ID })
	})
}

func TestARecordTakesNoStaleOrImpossibleChange(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.succeeds("park-now", ParkNow)
		var record shelf.Record
		s.Do(func() { record = a.record() })
		s.succeeds("other", func(_ context.Context, w *world.World) error {
			if _, err := w.Update(a.ID, record.Revision-1, func(r *shelf.Record) { r.Title = "stale" }); !errors.Is(err, world.ErrStale) {
				t.Errorf("an old revision gives %v", err)
			}
			if _, err := w.Update(a.ID, record.Revision, func(r *shelf.Record) { r.State = shelf.Parking }); err == nil {
				t.Error("a park that had ended was opened again")
			}
			return nil
		})
	})
}

func TestAPaneThatHasGoneIsPutOnRecord(t *testing.T) {
	tell(t, func(s story) {
		a := s.parkAndLoseThePane()
		s.succeeds("park-now", tidy)
		s.now("it says so", func() bool { return a.record().State == shelf.PaneGone })
	})
}

func TestFilesWhoseRecordComesJustInTimeAreNotPruned(t *testing.T) {
	tell(t, func(s story) {
		s.disk.files["late"] = map[shelf.File][]byte{shelf.Screen: nil}
		s.Before("lock late", func(*Reaper) {
			s.disk.records["late"] = shelf.Record{Conversation: agent.Conversation{ID: "late"}, State: shelf.Closed}
		})
		s.succeeds("park-now", tidy)
		s.now("they are kept", func() bool { return s.disk.records["late"].ID != "" && s.disk.files["late"] != nil })
	})
}

func TestALostSessionThatIsResumedMeanwhileIsNotShelved(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.watch()
		s.Before("lock session-A", func(*Reaper) { a.open() })
		s.Do(func() { a.running.exit(killed) })
		s.within(time.Minute, "it runs again", a.runs)
		s.throughout(time.Minute, "it has no record", func() bool { return a.record().ID == "" })
	})
}

func TestAHoldThatMeetsANewServersPaneIsTakenOff(t *testing.T) {
	tell(t, func(s story) {
		s.Session(Habits{Root: true})
		var heir *pane
		s.Before("set remain-on-exit", func(*Reaper) {
			s.servers[0].kill()
			heir = s.startServer(sockets[0]).newPane()
			heir.startShell()
		})
		_ = s.Run("park-now", ParkNow) // either way it has gone
		s.now("the stranger is not held", func() bool { return s.said(`"on" in a%0`) && heir.options["remain-on-exit"] == "" })
	})
}
