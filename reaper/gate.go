package reaper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
)

// ErrNoRoom means that memory is too short to start an agent.
var ErrNoRoom = errors.New("close or park a session first")

// Gate returns nil if there is room for an agent started from this process. Below
// the refusal line it first parks what it may. With no reading it refuses nothing.
func (r *Reaper) Gate(ctx context.Context) error {
	group := ownGroup()
	if _, refused := r.refusal(group, r.budgetNow(ctx)); !refused {
		return nil
	}
	unlock, err := r.lock(ctx, lockPatience)
	if err != nil {
		// Whoever has the lock has had time to make room, and the reading decides.
		r.log.Debugf("parking nothing: %v", err)
		return r.admit(ctx, group, false)
	}
	defer unlock()
	return r.admit(ctx, group, true)
}

// budgetNow is what all agents hold, if a refusal can depend on it.
func (r *Reaper) budgetNow(ctx context.Context) (total int64) {
	if p := r.settings.Pressure; p.Budget == 0 || !p.RefuseBelow.Set {
		return 0
	}
	m, err := r.discover(ctx, nil)
	if err != nil {
		return 0
	}
	for _, root := range m.roots() {
		total += usage(m.tree(root, 0)).Memory
	}
	return total
}

// refusal returns a scope that holds group and is too short for another agent.
func (r *Reaper) refusal(group pressure.Group, agentBytes int64) (pressure.Scope, bool) {
	scopes, _ := r.meter.Read([]pressure.Group{group}, agentBytes) // no reading, no refusal
	if i := slices.IndexFunc(scopes, pressure.Scope.Refusing); i >= 0 {
		return scopes[i], true
	}
	return pressure.Scope{}, false
}

// admit is the gate for an agent that will start in group. It parks only if the
// caller holds the lock.
func (r *Reaper) admit(ctx context.Context, group pressure.Group, locked bool) error {
	if _, refused := r.refusal(group, r.budgetNow(ctx)); !refused {
		return nil
	}
	mayPark, take := locked && !r.shelf.Paused(), r.quickSurvey
	if mayPark {
		take = r.surveyOnce
	}
	v, err := take(ctx)
	if err != nil {
		return err
	}
	if mayPark {
		scopes, _ := r.meter.Read([]pressure.Group{group}, v.memory())
		scopes = slices.DeleteFunc(scopes, func(s pressure.Scope) bool { return !s.Refusing() })
		verdicts := decide(v.sessions, scopes, rules{settings: r.settings, now: v.at, automatic: true})
		r.carryOut(ctx, v, verdicts, func(s Session, _, _ int) { r.log.Info(s.String()) })
	}
	scope, refused := r.refusal(group, r.budgetUsed(v))
	if !refused {
		return nil
	}
	r.note(shelf.Event{Kind: shelf.EventRefusal, Detail: headroom(scope)})
	if !scope.Sized {
		return fmt.Errorf("memory is critical: %w%s", ErrNoRoom, largest(v, scope))
	}
	return fmt.Errorf("memory %s used: %w%s", units.Share(scope.Used, scope.Limit), ErrNoRoom, largest(v, scope))
}

// largest lists the few live sessions that hold most of scope.
func largest(v *survey, scope pressure.Scope) string {
	sessions := v.where(func(s *session) bool { return scope.Holds(s.group()) && s.Process.Alive() })
	slices.SortFunc(sessions, func(a, b *session) int { return cmp.Compare(b.Memory, a.Memory) })
	var list strings.Builder
	for _, s := range sessions[:min(len(sessions), 3)] {
		where := fmt.Sprintf("pid %d", s.Process.PID)
		if s.pane != nil {
			where = s.pane.Target
		}
		fmt.Fprintf(&list, "\n  %8s  %s (%s)", units.Size(s.Memory), s.name(), where)
	}
	return list.String()
}
