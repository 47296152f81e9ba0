package sim

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/resume"
	"github.com/reaper/reaper/reaper/internal/shelve"
	"github.com/reaper/reaper/reaper/internal/world"
)

// story is a machine without faults, on which a test stages one.
type story struct {
	*Machine
	t *testing.T
}

// tell runs a story, which must break no promise, and prints its trace if it fails.
func tell(t *testing.T, body func(story)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		m := New(1)
		defer func() {
			if m.Do(func() { t.Log("\n" + strings.Join(m.trace, "\n")) }); len(m.broken) > 0 {
				t.Error(strings.Join(m.broken, "\n"))
			}
			m.Close()
		}()
		body(story{m, t})
	})
}

// within fails unless the condition comes to hold in time.
func (s story) within(timeout time.Duration, what string, holds func() bool) {
	s.t.Helper()
	if !s.Until(timeout, holds) {
		s.t.Fatalf("not within %v: %s", timeout, what)
	}
}

func (s story) now(what string, holds func() bool) {
	s.t.Helper()
	s.within(0, what, holds)
}

// throughout fails unless the condition holds for so long.
func (s story) throughout(stretch time.Duration, what string, holds func() bool) {
	s.t.Helper()
	if s.Until(stretch, func() bool { return !holds() }) {
		s.t.Fatalf("not throughout %v: %s", stretch, what)
	}
}

func (s story) succeeds(name string, run func(context.Context, *world.World) error) {
	s.t.Helper()
	if err := s.Run(name, run); err != nil {
		s.t.Fatalf("%s: %v", name, err)
	}
}

func (s story) fails(name string, run func(context.Context, *world.World) error, because string) {
	s.t.Helper()
	if err := s.Run(name, run); err == nil || !strings.Contains(err.Error(), because) {
		s.t.Fatalf("%s gave %v, want %q", name, err, because)
	}
}

// watch starts the daemon, and waits until it could park any of the sessions.
func (s story) watch() *Reaper {
	s.t.Helper()
	r := s.Daemon(false)
	s.within(time.Minute, "the daemon has baselines", func() bool {
		sightings := s.disk.snapshot.Sightings
		return s.disk.snapshot.Daemon == r.process.id && !slices.ContainsFunc(sightings, func(s shelf.Sighting) bool { return len(s.Samples) < 2 })
	})
	return r
}

func (s story) logged(text string) (times int) {
	for _, line := range s.trace {
		if strings.Contains(line, " logs ") && strings.Contains(line, text) {
			times++
		}
	}
	return times
}

// said reports whether the trace has a line with text.
func (s story) said(text string) bool {
	return slices.ContainsFunc(s.trace, func(line string) bool { return strings.Contains(line, text) })
}

// beforeEach is Before, again and again until do is done.
func (s story) beforeEach(call string, do func() (done bool)) {
	var again func(*Reaper)
	again = func(*Reaper) {
		if !do() {
			s.hooks = append(s.hooks, &hook{call, again})
		}
	}
	s.Before(call, again)
}

// tidy is a pass in which nothing is due.
func tidy(ctx context.Context, w *world.World) error {
	_, err := shelve.Pass(ctx, w, model.Request{}, nil)
	return err
}

// pass runs park-now, and returns its report.
func (s story) pass(request model.Request) (report model.Report) {
	s.t.Helper()
	s.succeeds("park-now", func(ctx context.Context, w *world.World) (err error) {
		report, err = shelve.Pass(ctx, w, request, func(model.Session, int, int) {})
		return err
	})
	return report
}

func (s story) wantSkipped(report model.Report, session *Session, code agent.Code) {
	s.t.Helper()
	if !slices.ContainsFunc(report.Sessions, func(seen model.Session) bool {
		return seen.ID == session.ID && seen.Result == shelf.ResultSkipped && seen.Skip.Has(code)
	}) {
		s.t.Fatalf("%s is not skipped as %s: %+v", session.ID, code, report.Sessions)
	}
}

var atOnce = model.Request{Idle: new(time.Duration)}

// isParked reports whether Enter in its pane would bring the session back.
func (s *Session) isParked() bool {
	record := s.record()
	if s.running != nil || record.State != shelf.Parked || record.Pane == nil {
		return false
	}
	p := s.m.pane(record.Pane.Ref)
	return p != nil && strings.Count(p.line, s.ID) == 1 && p.line == record.Pane.Typed && p.options["remain-on-exit"] == ""
}

// untouched reports whether the session runs, and nothing is left of any attempt.
func (s *Session) untouched() bool {
	a := s.running
	return a != nil && !a.asking && !strings.Contains(a.box, exitCommand) && s.record().Attempt == nil && a.pane.options["remain-on-exit"] == ""
}

func (s *Session) runs() bool { return s.running != nil }

func crash(r *Reaper) { r.crash() }

// The calls at which stories step in.
const (
	pasteExit   = "paste " + exitCommand
	pressEnter  = `press "\r"`
	pressEscape = `press "\x1b"`
	afterExit   = "ending of"
	pasteLine   = "paste cd "
)

func wake(name string) func(context.Context, *world.World) error {
	return func(ctx context.Context, w *world.World) error {
		_, err := resume.Wake(ctx, w, name, false)
		return err
	}
}
