package reaper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

// Restore gives a window to each session whose pane is gone, parked or lost, and
// types its command there. It runs no agent, and starts a tmux server if it must.
// It calls progress for each session.
func (r *Reaper) Restore(ctx context.Context, progress func(Parked, error)) error {
	unlock, err := r.lock(ctx, lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	r.shelveLost(r.lastSightings(ctx))
	v, err := r.surveyAndTidy(ctx, r.quickSurvey)
	if err != nil {
		return err
	}
	homeless := slices.DeleteFunc(v.records, func(record shelf.Record) bool {
		return record.State != shelf.PaneGone || record.Pane == nil || !r.within(record)
	})
	slices.SortStableFunc(homeless, func(a, b shelf.Record) int { return compareTargets(a.Pane.Target, b.Pane.Target) })

	// Windows are opened in their old order, and their shells then start side by side.
	var opened []*parking
	for _, record := range homeless {
		if p, err := r.reopen(ctx, record); err != nil {
			progress(describeRecord(record), err)
		} else {
			opened = append(opened, p)
		}
	}
	var mu sync.Mutex
	inParallel(opened, parallelParks, func(p *parking) {
		err := p.moveIn(ctx)
		mu.Lock()
		defer mu.Unlock()
		progress(describeRecord(p.record), err)
	})
	return nil
}

// lastSightings returns the sessions that were last known to run. Those whose tmux
// server has only just gone are given time to follow it.
func (r *Reaper) lastSightings(ctx context.Context) []shelf.Sighting {
	snapshot := r.shelf.Snapshot()
	ctx, cancel := context.WithTimeout(ctx, emptyPatience)
	defer cancel()
	for _, sighting := range snapshot.Sightings {
		if record := sighting.WayBack; record != nil && record.Pane != nil && !serverRuns(record.Pane.Server) {
			_ = sighting.Process.Wait(ctx) // one that stays is not lost
		}
	}
	return snapshot.Sightings
}

// compareTargets puts "work:2.0" before "work:10.0".
func compareTargets(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// reopen opens a window for a session, and records that its command is owed there.
func (r *Reaper) reopen(ctx context.Context, record shelf.Record) (*parking, error) {
	p, err := r.takeUp(record)
	if err != nil {
		return nil, err
	}
	if err := r.shelf.PutBack(record.Conversation); err != nil {
		return nil, err
	}
	old := *record.Pane
	pane, program, err := openWindow(ctx, old.Server.Socket, old.Session, old.Shell, record.Launch.Dir)
	if err != nil {
		return nil, err
	}
	p.record.State, p.record.Warning = shelf.Parked, ""
	p.record.Pane = &shelf.Pane{
		Ref: pane.Ref, Target: pane.Target, Session: pane.Session,
		Window: old.Window, AutoNamed: old.AutoNamed, Shell: program, Owed: true,
	}
	if err := r.shelf.Save(p.record); err != nil {
		return nil, err
	}
	if !old.AutoNamed {
		p.nameWindow(ctx, pane, old.Window)
	}
	return p, nil
}

// moveIn types the command in a pane where it is owed.
func (p *parking) moveIn(ctx context.Context) error {
	err := p.handBack(context.WithoutCancel(ctx))
	return errors.Join(err, p.shelf.Save(p.record))
}

// openWindow starts a shell like the given one in a new window.
func openWindow(ctx context.Context, socket, session string, like shelf.Shell, dir string) (tmuxctl.Pane, shelf.Shell, error) {
	pane, err := tmuxctl.NewWindow(ctx, socket, session, shell.Start(like, dir))
	if err != nil {
		return pane, like, err
	}
	process, err := proctree.Lookup(pane.PID)
	if err != nil {
		return pane, like, fmt.Errorf("the shell %s did not start: %w", like.Program, err)
	}
	like.Process = process.ID
	return pane, like, nil
}
