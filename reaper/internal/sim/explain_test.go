package sim

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/report"
	"github.com/reaper/reaper/reaper/internal/shelve"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

func (s story) why(query string) (e report.Explanation) {
	s.t.Helper()
	s.succeeds("why", func(ctx context.Context, w *world.World) error {
		all, err := report.Why(ctx, w, query)
		if err == nil {
			e = all[0]
		}
		return err
	})
	return e
}

// wantLog checks each event's kind, and its codes or its trigger.
func (s story) wantLog(query string, want ...string) (events []shelf.Event) {
	s.t.Helper()
	s.succeeds("log", func(ctx context.Context, w *world.World) (err error) {
		events, _, err = report.Log(ctx, w, query)
		return err
	})
	events = slices.DeleteFunc(events, func(e shelf.Event) bool { return e.Kind == shelf.EventPass })
	var got []string
	for _, e := range events {
		if e.Kind == shelf.EventLeft {
			got = append(got, strings.TrimSpace(fmt.Sprint("left ", e.Codes(), " ", e.Memory.Level)))
		} else {
			got = append(got, fmt.Sprint(e.Kind, " ", e.Trigger))
		}
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the log of %q is %q, want %q", query, got, want)
	}
	return events
}

func TestTheLogTellsEachChangeOnce(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.watch()
		for _, change := range []func(){
			func() { a.running.box = userText },
			func() { s.leave(low) },
			func() { a.running.box = "" },
		} {
			s.Do(change)
			time.Sleep(2 * time.Minute)
		}
		s.wantLog(a.ID, "left [active]", "left [draft]", "left [draft] low", "park pressure")
		park := s.wantLog("", "park pressure")[0]
		if park.Memory.Headroom != low || park.Freed == 0 || park.IdleSeconds < 240 || park.Target == "" {
			t.Errorf("the park is logged as %+v", park)
		}
		if e := s.why(park.Target); e.State != shelf.Parked || *e.LastAttempt != park {
			t.Errorf("it is explained as %+v", e)
		}
	})
}

func TestWhyGivesEveryReason(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.Do(func() { a.running.box = userText })
		s.watch()
		if since := s.why(a.ID).Reasons[0].Since; time.Since(since) < 10*time.Second || time.Since(since) > time.Minute {
			t.Errorf("the draft is there since %v", since)
		}
		s.Do(func() { a.running.pane.watched = true })
		e := s.why(a.ID)
		var codes []agent.Code
		for _, reason := range e.Reasons {
			codes = append(codes, reason.Code)
		}
		if want := []agent.Code{agent.Draft, agent.OnScreen, agent.Active}; !slices.Equal(codes, want) || !e.ParkAt.IsZero() {
			t.Errorf("got %v, to be parked at %v; want %v, and never", codes, e.ParkAt, want)
		}
	})
}

func TestWhyForetellsThePark(t *testing.T) {
	for name, stage := range map[string]func(story, *Session){
		"on schedule":           func(story, *Session) {},
		"once copy mode lapses": func(_ story, a *Session) { a.running.pane.inMode = true },
		"in a shortage": func(s story, _ *Session) {
			s.Settings.Pressure.Idle, s.Settings.Pressure.HostIdle = 5*time.Minute, 5*time.Minute
			s.leave(low)
		},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s story) {
				s.Settings.Schedule.Idle, s.Settings.Schedule.Every = 10*time.Minute, 7*time.Minute
				a := s.Session(Habits{})
				s.Do(func() { stage(s, a) })
				if e := s.why(a.ID); !e.ParkAt.IsZero() || !strings.Contains(e.Outlook, "no daemon") {
					t.Fatalf("with no daemon: %+v", e)
				}
				s.watch()
				at := s.why(a.ID).ParkAt
				s.throughout(time.Until(at)-time.Second, "it runs", a.untouched)
				s.within(s.Settings.Survey.Every+5*time.Second, "it is parked", a.isParked)
			})
		})
	}
}

func TestEveryNameFindsTheSession(t *testing.T) {
	tell(t, func(s story) {
		_, a := s.Session(Habits{}), s.Session(Habits{})
		pane, pid := a.running.pane, a.running.process.id.PID
		s.env = map[string]string{"TMUX": fmt.Sprintf("%s,%d,0", pane.server.id.Socket, pane.server.id.PID), "TMUX_PANE": pane.id}
		names := []string{a.ID, strconv.Itoa(pid), pane.id, pane.look().Target, survey.Here}
		findRecord := func(name string) func(context.Context, *world.World) error {
			return func(ctx context.Context, w *world.World) error {
				record, err := survey.FindRecord(ctx, w, name)
				if err == nil && record.ID != a.ID {
					return fmt.Errorf("%q found %s", name, record.ID)
				}
				return err
			}
		}
		for _, name := range names {
			if got := s.why(name).ID; got != a.ID {
				t.Errorf("%q found %s", name, got)
			}
			s.fails("show", findRecord(name), "is running")
		}
		s.pass(model.Request{Only: []string{survey.Here}})
		for _, name := range names {
			s.succeeds("show", findRecord(name))
		}

		// Every server has a pane of that id.
		s.env = map[string]string{"TMUX": "/elsewhere,1,0", "TMUX_PANE": pane.id}
		s.fails("show", findRecord(survey.Here), "no session in this pane")
	})
}

func TestAWholeTitleComesBeforePartOfAParkedOne(t *testing.T) {
	tell(t, func(s story) {
		_, parked := s.Session(Habits{Title: "api"}), s.Session(Habits{Title: "api-server"})
		s.pass(model.Request{Only: []string{parked.ID}})
		find := func(name string) func(context.Context, *world.World) error {
			return func(ctx context.Context, w *world.World) error {
				_, err := survey.FindRecord(ctx, w, name)
				return err
			}
		}
		s.fails("drop", find("API"), "api is running")
		s.succeeds("drop", find("ap"))
	})
}

func TestAParkByNameIsManual(t *testing.T) {
	tell(t, func(s story) {
		a := s.Session(Habits{})
		s.succeeds("park", func(ctx context.Context, w *world.World) error {
			_, err := shelve.Session(ctx, w, a.ID, model.ShelveOptions{})
			return err
		})
		s.succeeds("drop", func(ctx context.Context, w *world.World) error {
			s.Do(func() { a.dropped = true })
			_, err := shelve.Drop(ctx, w, a.ID)
			return err
		})
		s.Do(func() { delete(s.disk.records, a.ID) })
		s.wantLog(a.ID, "park manual", "drop manual")
	})
}

func TestAFullDiskIsToldOnce(t *testing.T) {
	tell(t, func(s story) {
		a, b := s.Session(Habits{}), s.Session(Habits{})
		s.watch()
		s.Do(func() { s.fillDisk(true); s.leave(low - gibibyte/2) })
		time.Sleep(20 * time.Minute)
		s.now("one line", func() bool { return s.logged("no space left") == 1 && s.logged("could not park") == 0 })
		s.Do(func() { s.fillDisk(false) })
		s.within(6*time.Minute, "both are parked", func() bool { return a.isParked() && b.isParked() })
		s.now("the end is told", func() bool { return s.logged("can be written again") == 1 })
	})
}

func TestABackoffThatCannotBeSavedStillHolds(t *testing.T) {
	tell(t, func(s story) {
		s.Session(Habits{Asks: true})
		s.watch()
		s.Before("back off from", func(*Reaper) {
			s.fillDisk(true)
			s.after(time.Second, func() { s.fillDisk(false) })
		})
		s.squeeze(low)
		time.Sleep(20 * time.Minute)
		s.now("it was asked once", func() bool { return len(s.disk.backoffs) == 0 && s.attempts == 1 })
	})
}
