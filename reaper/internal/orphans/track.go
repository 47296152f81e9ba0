// Package orphans finds what dead sessions have left running, and ends it.
//
// It goes by evidence alone. The daemon ends a process only if it recorded that very
// one, by pid and start time, as a helper of a session that has since died. Whatever
// else can be tied to a dead session is listed, for its user to end.
package orphans

import (
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
)

// Track returns the families of a survey's sessions, and those of earlier that still
// have a living member. It does no I/O, and changes nothing in earlier.
func Track(v *survey.Survey, earlier []shelf.Family) (families []shelf.Family) {
	unseen := make(map[proctree.ID]*model.Live, len(v.Sessions))
	for _, s := range v.Sessions {
		unseen[s.Process] = s
	}
	for _, f := range earlier {
		lives := func(id proctree.ID) bool {
			// After a restart of the machine, even pid and start time can come round again.
			p, found := v.Machine.Table.Get(id.PID)
			return found && p.ID == id && !p.Started.After(f.Seen.Add(clockSlack))
		}
		f.Helpers, f.Others = where(f.Helpers, lives), where(f.Others, lives)
		if s := unseen[f.Process]; s != nil {
			f = renew(v, s, f)
			delete(unseen, f.Process)
		} else if f.Ended.IsZero() && !lives(f.Process) || f.Ended.After(v.At.Add(v.Took+clockSlack)) {
			f.Ended = v.At
		}
		families = append(families, f)
	}
	for _, s := range v.Sessions {
		if unseen[s.Process] != nil {
			families = append(families, renew(v, s, shelf.Family{}))
		}
	}
	return where(families, func(f shelf.Family) bool { return len(f.Helpers)+len(f.Others) > 0 })
}

// clockSlack is far more than a clock is slewed by, and less than a restart takes.
const clockSlack = 2 * time.Second

// renew records a live session's tree. A member that has left the tree stays as it
// was recorded: a session that is dying loses its children before it is gone.
func renew(v *survey.Survey, s *model.Live, f shelf.Family) shelf.Family {
	f.Process, f.ID, f.Agent, f.Name, f.Seen = s.Process, s.ID, s.Agent, s.Name(), v.At
	if s.Pane != nil {
		f.Socket = s.Pane.Server.Socket
	} else if f.Socket == "" {
		f.Socket = v.Machine.StartedUnder(s.Tree[0].Process)
	}
	left := func(id proctree.ID) bool { return !s.Owns(id) }
	f.Helpers, f.Others = append(where(f.Helpers, left), s.Servers...), where(f.Others, left)
	for _, p := range s.Tree[1:] {
		if !slices.Contains(s.Servers, p.ID) {
			f.Others = append(f.Others, p.ID)
		}
	}
	return f
}

// Bereave returns families, with the one of a session that has just exited marked so.
func Bereave(families []shelf.Family, session proctree.ID, now time.Time) []shelf.Family {
	families = slices.Clone(families)
	for i, f := range families {
		if f.Process == session && f.Ended.IsZero() {
			families[i].Ended = now
		}
	}
	return families
}

// NextDue returns the first time after since at which a family's grace is over, or zero.
func NextDue(families []shelf.Family, grace time.Duration, since time.Time) (next time.Time) {
	for _, f := range families {
		if at := due(f, grace); len(f.Helpers) > 0 && at.After(since) && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}

// due is when a family's helpers are ended, or zero.
func due(f shelf.Family, grace time.Duration) time.Time {
	if grace == 0 || f.Ended.IsZero() {
		return time.Time{}
	}
	return f.Ended.Add(grace)
}

func where[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
