// Package survey observes: it finds the sessions and their panes, and gives each
// its reasons to be left alone. It changes nothing.
package survey

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// parallelReads is how many sessions' files are read at once.
const parallelReads = 4

// Survey is one look at everything.
type Survey struct {
	// Began is when its first reading was taken, and At when its panes had been listed.
	Began, At time.Time
	Took      time.Duration
	Machine   *Machine
	Sessions  []*model.Live
	Records   []shelf.Record
	// problems are what could not be read. None of them makes a session parkable.
	problems []error
}

// Take costs one process snapshot and two tmux calls for each server. earlier
// gives it CPU baselines, and spares it what has been read before.
func Take(ctx context.Context, w *world.World, earlier []shelf.Sighting) (*Survey, error) {
	start := time.Now()
	// Records first: one that is newer than the processes would look resumed.
	records, damaged := w.Store.Records()
	m, err := Discover(ctx, w, socketsOf(records))
	if err != nil {
		return nil, err
	}
	v := &Survey{Began: start, At: time.Now(), Machine: m, Records: records, problems: append(m.failures(), damaged)}

	sightings := make(map[proctree.ID]shelf.Sighting, len(earlier))
	for _, sighting := range earlier {
		sightings[sighting.Process] = sighting
	}
	for _, root := range m.Roots() {
		v.Sessions = append(v.Sessions, m.session(root, sightings[root.ID]))
	}
	world.InParallel(v.Sessions, parallelReads, func(s **model.Live) { m.examine(*s, v.At) })
	v.readScreens(ctx, w)
	v.crossCheck()
	v.Took = time.Since(start)
	return v, ctx.Err()
}

func socketsOf(records []shelf.Record) (sockets []string) {
	for _, record := range records {
		if record.Pane != nil && (record.State == shelf.Parked || record.State == shelf.Parking) {
			sockets = append(sockets, record.Pane.Server.Socket)
		}
	}
	return sockets
}

// readScreens reads the screens of the sessions that nothing else rules out.
func (v *Survey) readScreens(ctx context.Context, w *world.World) {
	type batch struct {
		server tmuxctl.Server
		ids    []string
		looks  []tmuxctl.Look
		err    error
	}
	var batches []batch
	unread := map[tmuxctl.Ref]*model.Live{}
	for _, s := range v.Where(func(s *model.Live) bool { return s.Pane != nil && (s.OnlyWaiting() || starting(s)) }) {
		i := slices.IndexFunc(batches, func(b batch) bool { return b.server == s.Pane.Server })
		if i < 0 {
			i, batches = len(batches), append(batches, batch{server: s.Pane.Server})
		}
		batches[i].ids, unread[s.Pane.Ref] = append(batches[i].ids, s.Pane.ID), s
	}
	world.InParallel(batches, len(batches), func(b *batch) { b.looks, b.err = w.Terminal.Screens(ctx, b.server, b.ids) })
	for _, b := range batches {
		v.problems = append(v.problems, b.err)
		for _, look := range b.looks {
			if s := unread[look.Ref]; s != nil && starting(s) {
				if question := model.Question(s.Kind, look); question != "" {
					s.Skips.Add(agent.Dialog, "it is waiting for an answer: %q", question)
				}
			} else if s != nil {
				view := s.View(look)
				s.Skips.Merge(view.Objections())
				s.UnknownItems = view.Unknown
			}
			delete(unread, look.Ref)
		}
	}
	for _, s := range unread {
		s.Skips.Add(agent.Unreadable, "tmux did not give its screen")
	}
}

// starting reports whether an agent has yet to open any conversation.
func starting(s *model.Live) bool { return s.ID == "" && s.Skips.Has(agent.NoConversation) }

// Reasons that a park finds again as it writes its record.
const (
	OpenElsewhere = "its conversation is open in another process too; close one of them"
	StillOpen     = "an earlier attempt has not ended yet"
)

// crossCheck adds what only other sessions, and the shelf, can say of a session.
func (v *Survey) crossCheck() {
	holders := map[string][]*model.Live{}
	for _, s := range v.Sessions {
		holders[s.ID] = append(holders[s.ID], s)
	}
	for _, s := range v.Sessions {
		if s.ID != "" && len(holders[s.ID]) > 1 {
			s.Skips.Add(agent.Unsupported, OpenElsewhere)
		}
	}
	for _, record := range v.Records {
		for _, s := range holders[record.ID] {
			if s.WantedUntil = wantedUntil(record, s.Tree[0].Started); record.State == shelf.Parking {
				s.Skips.Add(agent.Backoff, StillOpen)
			}
		}
	}
}

// wantedUntil spares a session for an hour if it came straight back from a
// pressure park.
func wantedUntil(record shelf.Record, resumed time.Time) time.Time {
	if away := resumed.Sub(record.ParkedAt); record.Trigger == shelf.Pressure && away > 0 && away <= 10*time.Minute {
		return resumed.Add(time.Hour)
	}
	return time.Time{}
}

// Quick is the survey of a command that needs no CPU baselines.
func Quick(ctx context.Context, w *world.World) (*Survey, error) { return Take(ctx, w, Borrow(w)) }

// Once is the survey of a command that has no earlier one of its own. It takes
// the daemon's baselines or, where one that matters is missing, makes its own.
func Once(ctx context.Context, w *world.World) (*Survey, error) {
	v, err := Quick(ctx, w)
	for looks := 1; err == nil && looks < mostLooks && v.awaitClarity(ctx, w); looks++ {
		v, err = Take(ctx, w, v.Sightings())
	}
	if err != nil {
		return nil, err
	}
	for _, s := range v.Sessions {
		if !s.OnlyWaiting() {
			s.Skips = s.Skips.Without(agent.FirstSight) // no baseline was waited for
		}
	}
	return v, nil
}

// awaitClarity waits out what a moment would settle, and reports whether there was any.
func (v *Survey) awaitClarity(ctx context.Context, w *world.World) (waited bool) {
	for _, s := range v.Sessions {
		if s.OnlyWaiting() && s.Skips.Has(agent.FirstSight) {
			waited = world.Sleep(ctx, model.ShortestWindow-time.Since(v.At)) == nil
		}
		waited = awaitBriefChildren(ctx, w, s, v.At) || waited
	}
	return waited
}

// Borrow returns the daemon's sightings, without what has gone stale.
func Borrow(w *world.World) []shelf.Sighting {
	snapshot := w.Store.Snapshot()
	if !Current(w, snapshot) {
		for i := range snapshot.Sightings {
			s := &snapshot.Sightings[i]
			s.Samples, s.Watched = nil, false
		}
	}
	return snapshot.Sightings
}

// Current reports whether a snapshot is from a daemon that is keeping up.
func Current(w *world.World, snapshot shelf.Snapshot) bool {
	age := time.Since(snapshot.At)
	return age >= 0 && age <= 2*snapshot.Every+time.Minute && w.Processes.Alive(snapshot.Daemon)
}

// Sightings returns what the survey has to hand the next one.
func (v *Survey) Sightings() []shelf.Sighting {
	sightings := make([]shelf.Sighting, len(v.Sessions))
	for i, s := range v.Sessions {
		sightings[i] = s.Sighting
	}
	return sightings
}

// Where returns the sessions that are wanted.
func (v *Survey) Where(wanted func(*model.Live) bool) []*model.Live {
	return slices.DeleteFunc(slices.Clone(v.Sessions), func(s *model.Live) bool { return !wanted(s) })
}

// Memory is what all the sessions held.
func (v *Survey) Memory() (total int64) {
	for _, s := range v.Sessions {
		total += s.Memory
	}
	return total
}

// Groups returns each session's cgroup.
func (v *Survey) Groups() []pressure.Group {
	groups := make([]pressure.Group, len(v.Sessions))
	for i, s := range v.Sessions {
		groups[i] = s.Group()
	}
	return groups
}

// Problem is all that could not be read, or nil.
func (v *Survey) Problem() error { return errors.Join(v.problems...) }
