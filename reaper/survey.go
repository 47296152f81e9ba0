package reaper

import (
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/tmuxctl"
)

// survey is one look at everything. Taking it changes nothing.
type survey struct {
	at       time.Time
	took     time.Duration
	machine  *machine
	sessions []*session
	records  []shelf.Record
	// problems are what could not be read. None of them makes a session parkable.
	problems []error
}

// survey costs one process snapshot and two tmux calls for each server. earlier
// gives it CPU baselines, and spares it what has been read before.
func (r *Reaper) survey(ctx context.Context, earlier []shelf.Sighting) (*survey, error) {
	start := time.Now()
	// Records first: one that is newer than the processes would look resumed.
	records, damaged := r.shelf.Records()
	m, err := r.discover(ctx, socketsOf(records))
	if err != nil {
		return nil, err
	}
	v := &survey{at: time.Now(), machine: m, records: records, problems: m.failures()}
	if damaged != nil {
		v.problems = append(v.problems, damaged)
	}

	sightings := make(map[proctree.ID]shelf.Sighting, len(earlier))
	for _, sighting := range earlier {
		sightings[sighting.Process] = sighting
	}
	for _, root := range m.roots() {
		v.sessions = append(v.sessions, m.session(root, sightings[root.ID]))
	}
	inParallel(v.sessions, runtime.GOMAXPROCS(0), func(s *session) { r.examine(ctx, m, s, v.at) })
	v.readScreens(ctx)
	v.crossCheck()
	v.took = time.Since(start)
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
func (v *survey) readScreens(ctx context.Context) {
	candidates := map[tmuxctl.Server][]string{}
	unread := map[tmuxctl.Ref]*session{}
	for _, s := range v.sessions {
		if s.pane != nil && s.onlyWaiting() {
			candidates[s.pane.Server] = append(candidates[s.pane.Server], s.pane.ID)
			unread[s.pane.Ref] = s
		}
	}
	for server, ids := range candidates {
		looks, err := tmuxctl.Screens(ctx, server, ids)
		if err != nil {
			v.problems = append(v.problems, err)
		}
		for _, look := range looks {
			if s := unread[look.Ref]; s != nil {
				s.Skips.Merge(readScreen(s.kind, look).Objections())
				delete(unread, look.Ref)
			}
		}
	}
	for _, s := range unread {
		s.Skips.Add(agent.Unreadable, "tmux did not give its screen")
	}
}

func readScreen(kind agent.Agent, look tmuxctl.Look) agent.View {
	return kind.ReadScreen(agent.Screen{
		Text: look.Screen, Title: look.Title,
		Width: look.Width, Height: look.Height,
		CursorX: look.CursorX, CursorY: look.CursorY, CursorVisible: look.CursorVisible,
	})
}

// crossCheck adds what only other sessions, and the shelf, can say of a session.
func (v *survey) crossCheck() {
	holders := map[string]int{}
	for _, s := range v.sessions {
		holders[s.ID]++
	}
	records := make(map[string]shelf.Record, len(v.records))
	for _, record := range v.records {
		records[record.ID] = record
	}
	for _, s := range v.sessions {
		if s.ID != "" && holders[s.ID] > 1 {
			s.Skips.Add(agent.Unsupported, openElsewhere)
		}
		if record, found := records[s.ID]; found {
			s.wantedUntil = wantedUntil(record, s.tree[0].Started)
		}
	}
}

const openElsewhere = "its conversation is open in another process too; close one of them"

// wantedUntil spares a session for an hour if it came straight back from a
// pressure park.
func wantedUntil(record shelf.Record, resumed time.Time) time.Time {
	if away := resumed.Sub(record.ParkedAt); record.Trigger == shelf.Pressure && away > 0 && away <= 10*time.Minute {
		return resumed.Add(time.Hour)
	}
	return time.Time{}
}

// surveyOnce is the survey of a command that has no earlier one of its own. It
// takes the daemon's baselines or, where one that matters is missing, makes its own.
func (r *Reaper) surveyOnce(ctx context.Context) (*survey, error) {
	v, err := r.survey(ctx, r.borrowedSightings())
	for looks := 1; err == nil && looks < mostLooks && v.awaitClarity(ctx); looks++ {
		v, err = r.survey(ctx, v.sightings())
	}
	if err != nil {
		return nil, err
	}
	for _, s := range v.sessions {
		if !s.onlyWaiting() {
			s.Skips = s.Skips.Without(agent.FirstSight) // no baseline was waited for
		}
	}
	return v, nil
}

// awaitClarity waits out what a moment would settle, and reports whether there was any.
func (v *survey) awaitClarity(ctx context.Context) (waited bool) {
	for _, s := range v.sessions {
		if s.onlyWaiting() && s.Skips.Has(agent.FirstSight) {
			waited = sleep(ctx, shortestWindow-time.Since(v.at)) == nil
		}
		waited = s.awaitErrands(ctx, v.at) || waited
	}
	return waited
}

// borrowedSightings returns the daemon's, without baselines that are stale.
func (r *Reaper) borrowedSightings() []shelf.Sighting {
	snapshot := r.shelf.Snapshot()
	if !current(snapshot) {
		for i := range snapshot.Sightings {
			snapshot.Sightings[i].Samples = nil
		}
	}
	return snapshot.Sightings
}

// current reports whether a snapshot is from a daemon that is keeping up.
func current(snapshot shelf.Snapshot) bool {
	age := time.Since(snapshot.At)
	return age >= 0 && age <= 2*snapshot.Every+time.Minute && snapshot.Daemon.Alive()
}

func (v *survey) sightings() []shelf.Sighting {
	sightings := make([]shelf.Sighting, len(v.sessions))
	for i, s := range v.sessions {
		sightings[i] = s.Sighting
	}
	return sightings
}

// memory is what all the sessions hold.
func (v *survey) memory() (total int64) {
	for _, s := range v.sessions {
		total += s.Memory
	}
	return total
}

func (v *survey) groups() []pressure.Group {
	groups := make([]pressure.Group, len(v.sessions))
	for i, s := range v.sessions {
		groups[i] = s.group()
	}
	return groups
}

// measure reads the scopes that hold the sessions.
func (r *Reaper) measure(v *survey) []pressure.Scope {
	scopes, err := r.meter.Read(v.groups(), v.memory())
	if err != nil {
		v.problems = append(v.problems, err)
	}
	return scopes
}

// problem is all of the survey's problems as one error, or nil.
func (v *survey) problem() error { return errors.Join(v.problems...) }

// inParallel calls do for each item, in order, with at most limit calls under way.
func inParallel[T any](items []T, limit int, do func(T)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait() // do cannot fail
}
