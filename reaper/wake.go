package reaper

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/tmuxctl"
)

// Wake resumes a session in the pane where it was parked, and returns once it is
// running. query may also be that pane's id.
func (r *Reaper) Wake(ctx context.Context, query string) (woken Parked, err error) {
	err = r.withRecord(ctx, query, func(record shelf.Record) error {
		woken = describeRecord(record)
		return r.pressEnter(ctx, record)
	})
	if err != nil {
		return woken, err
	}
	return woken, r.Settle(ctx, woken.ID, false)
}

// pressEnter runs the typed command, if the pane is provably as reaper left it.
func (r *Reaper) pressEnter(ctx context.Context, record shelf.Record) error {
	name := nameOf(record.Title, record.Launch.Dir)
	refuse := func(why string) error {
		return fmt.Errorf("%s cannot be woken in place: %s; try: reaper resume %s", name, why, record.ID)
	}
	switch {
	case record.State == shelf.Resumed:
		return fmt.Errorf("%s has been resumed already", name)
	case record.State != shelf.Parked || record.Pane == nil:
		return refuse("it has no pane")
	case !r.within(record):
		return refuse("its tmux server is not among tmux_sockets")
	}
	pane := record.Pane
	look := func() (tmuxctl.Look, error) {
		look, err := lookAt(ctx, pane.Ref)
		switch {
		case err != nil:
			return look, refuse(err.Error())
		case look.InMode:
			return look, refuse("its pane is in copy mode")
		case !holdsCommand(look, pane):
			return look, refuse("its prompt no longer holds exactly the command that reaper typed")
		}
		return look, nil
	}

	// Look first, so that no room is made for a wake that cannot happen.
	if _, err := look(); err != nil {
		return err
	}
	if _, err := r.ready(ctx, record.ID, pressure.GroupOf(pane.Shell.Process.PID), ResumeOptions{}); err != nil {
		return err
	}
	err := until(ctx, echoPatience, func() (bool, error) {
		seen, err := look()
		if err != nil {
			return false, err
		}
		return true, seen.Press(ctx, tmuxctl.Enter)
	})
	if err != nil {
		return err
	}
	if record.Resumer, err = awaitJob(ctx, pane.Shell); err != nil {
		return fmt.Errorf("%s did not start; see its pane, %s: %w", name, pane.ID, err)
	}
	return r.shelf.Save(record)
}

// awaitJob returns the program to which a shell has given its terminal. One that
// is gone a moment later was a hook of the shell's, and the next is waited for.
func awaitJob(ctx context.Context, s shelf.Shell) (job proctree.ID, err error) {
	const longerThanAHook = 250 * time.Millisecond
	var since time.Time
	err = until(ctx, echoPatience, func() (bool, error) {
		shell, err := proctree.Lookup(s.Process.PID)
		if err != nil {
			return false, err
		}
		leader, err := proctree.Lookup(shell.Foreground)
		if err != nil || shell.InForeground() {
			return false, nil
		}
		if leader.ID != job {
			job, since = leader.ID, time.Now()
		}
		return time.Since(since) >= longerThanAHook, nil
	})
	return job, err
}

// WakeAll wakes every session that is parked in a pane, each once the one before
// is running, and calls progress for each. It stops when the gate refuses.
func (r *Reaper) WakeAll(ctx context.Context, progress func(Parked, error)) error {
	v, err := r.quickSurvey(ctx)
	if err != nil {
		return err
	}
	for _, record := range v.records {
		if state, _ := r.standing(v, record); state != shelf.Parked || record.Pane == nil || !r.within(record) {
			continue
		}
		parked, err := r.Wake(ctx, record.ID)
		if errors.Is(err, ErrNoRoom) || ctx.Err() != nil {
			return err
		}
		progress(parked, err)
	}
	return nil
}

// WakeIfWatched wakes the session parked in a pane of the tmux server at socket, if
// someone looks at that pane for all of dwell. Anything else is not an error.
func (r *Reaper) WakeIfWatched(ctx context.Context, socket, paneID string, dwell time.Duration) error {
	if !r.mayTouch(socket) {
		return nil
	}
	var id string
	err := until(ctx, dwell, func() (lookedAway bool, err error) {
		panes, err := tmuxctl.Panes(ctx, socket, parkedOption)
		id = ""
		for _, pane := range panes {
			if pane.ID == paneID && pane.Watched && pane.Active {
				id = pane.Options[parkedOption]
			}
		}
		return id == "", err
	})
	if !errors.Is(err, errTimeout) {
		return err
	}
	// Whoever is looking may have pressed Enter, or begun to edit the line.
	record, err := r.shelf.Load(id)
	if err != nil || record.State != shelf.Parked || record.Pane == nil {
		return nil
	}
	if look, err := lookAt(ctx, record.Pane.Ref); err != nil || look.InMode || !holdsCommand(look, record.Pane) {
		return nil
	}
	_, err = r.Wake(ctx, id)
	return err
}
