package park

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/policy"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// ErrNoRoom means that memory is too short to start an agent.
var ErrNoRoom = errors.New("close or park a session first")

// Gate returns nil if there is room for an agent that will start in group. Below the
// refusal line it first parks what it may. With no reading it refuses nothing.
func Gate(ctx context.Context, w *world.World, group pressure.Group) error {
	return makeRoom(ctx, w, group, func(v *survey.Survey, scope pressure.Scope) error { return refuse(w, v, scope) })
}

// MakeRoom is Gate for an agent that will start anyway. Its error is only a warning.
func MakeRoom(ctx context.Context, w *world.World, group pressure.Group) error {
	return makeRoom(ctx, w, group, func(_ *survey.Survey, scope pressure.Scope) error {
		return fmt.Errorf("memory is short: %s", model.Headroom(scope))
	})
}

func makeRoom(ctx context.Context, w *world.World, group pressure.Group, stillShort func(*survey.Survey, pressure.Scope) error) error {
	if w.Settings.Guessed {
		return nil
	}
	groups := []pressure.Group{group}
	if scopes, _ := w.Meter.Read(groups, budgetNow(ctx, w)); len(refusing(scopes)) == 0 {
		return nil
	}
	mayPark, take := !w.Store.Paused(), survey.Quick
	if mayPark {
		take = survey.Once
	}
	v, err := take(ctx, w)
	if err != nil {
		return err
	}
	awaitParks(ctx, w, v)

	// A session can object when its turn comes, and then the next is tried.
	for untried := slices.Clone(v.Sessions); ; {
		scopes, _ := w.Measure(groups, v.Sessions) // no reading, no refusal
		if scopes = refusing(scopes); len(scopes) == 0 {
			return nil
		}
		jobs := Jobs(v, policy.Decide(untried, scopes, policy.Rules{Settings: w.Settings, Now: v.At, Automatic: true}), model.Request{NoClose: true})
		if !mayPark || len(jobs) == 0 {
			return stillShort(v, scopes[0])
		}
		for _, j := range jobs {
			j.LockWait = world.EchoTimeout
			untried = slices.DeleteFunc(untried, func(s *model.Live) bool { return s == j.Live })
		}
		RunAll(ctx, w, jobs, func(o Outcome) { w.Log.Info(o.Session.String()) })
	}
}

func refusing(scopes []pressure.Scope) []pressure.Scope {
	return slices.DeleteFunc(scopes, func(s pressure.Scope) bool { return !s.Refusing() })
}

// budgetNow is what all agents hold, if a refusal can depend on it.
func budgetNow(ctx context.Context, w *world.World) (total int64) {
	if p := w.Settings.Pressure; p.Budget == 0 || !p.RefuseBelow.Set {
		return 0
	}
	m, err := survey.Discover(ctx, w, nil)
	if err != nil {
		return 0
	}
	for _, root := range m.Roots() {
		total += w.Usage(m.Tree(root, 0)).Memory
	}
	return total
}

// awaitParks gives the parks that another reaper has just begun their time to make room.
func awaitParks(ctx context.Context, w *world.World, v *survey.Survey) {
	for _, record := range v.Records {
		if record.State == shelf.Parking {
			w.Exits(ctx, record.Process, min(time.Until(record.ParkedAt.Add(overdue)), overdue))
		}
	}
}

// refuse names the few live sessions that hold most of scope.
func refuse(w *world.World, v *survey.Survey, scope pressure.Scope) error {
	w.Note(shelf.Event{Kind: shelf.EventRefusal, Detail: model.Headroom(scope), Memory: model.Reading(scope)})
	sessions := v.Where(func(s *model.Live) bool { return scope.Holds(s.Group()) && w.Processes.Alive(s.Process) })
	slices.SortFunc(sessions, func(a, b *model.Live) int { return cmp.Compare(b.Memory, a.Memory) })
	var largest strings.Builder
	for _, s := range sessions[:min(len(sessions), 3)] {
		where := fmt.Sprintf("pid %d", s.Process.PID)
		if s.Pane != nil {
			where = s.Pane.Target
		}
		fmt.Fprintf(&largest, "\n  %8s  %s (%s)", units.Size(s.Memory), s.Name(), where)
	}
	if !scope.Sized {
		return fmt.Errorf("memory is critical: %w%s", ErrNoRoom, &largest)
	}
	return fmt.Errorf("memory %s used: %w%s", units.Share(scope.Used, scope.Limit), ErrNoRoom, &largest)
}
