package reaper

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

// ErrAwake means that a session needs no waking.
var ErrAwake = errors.New("is already running")

// errNotInPlace means that a pane is not provably as reaper left it.
var errNotInPlace = errors.New("cannot be woken in place")

// Wake resumes a session in the pane where it was parked, and returns once it is
// running. query may also be that pane's id.
func (r *Reaper) Wake(ctx context.Context, query string) (woken Parked, err error) {
	err = r.withRecord(ctx, query, func(record shelf.Record) error {
		woken = describeRecord(record)
		p, err := r.takeUp(record)
		if err != nil {
			return err
		}
		return p.pressEnter(ctx)
	})
	if err != nil {
		return woken, err
	}
	return woken, r.Settle(ctx, woken.ID, false)
}

// pressEnter runs the typed command, and records who has set out to resume the session.
func (p *parking) pressEnter(ctx context.Context) error {
	holder, _ := otherHolder(p.kind, p.record.Conversation, nil) // ready asks again
	if resumer := p.record.Resumer; holder.PID != 0 || resumer.PID != 0 && resumer.Alive() {
		return fmt.Errorf("%s %w", p.name(), ErrAwake)
	}
	// Look first, so that no room is made for a wake that cannot happen.
	if _, err := p.lookInPlace(ctx); err != nil {
		return err
	}
	pane := p.record.Pane
	if _, err := p.ready(ctx, p.record.ID, pressure.GroupOf(pane.Shell.Process.PID), ResumeOptions{}); err != nil {
		return err
	}
	err := until(ctx, echoPatience, func() (bool, error) {
		look, err := p.lookInPlace(ctx)
		if err != nil {
			return false, err
		}
		return true, look.Press(ctx, tmuxctl.Enter)
	})
	if err != nil {
		return err
	}
	if p.record.Resumer, err = p.awaitAgent(ctx); err != nil {
		return fmt.Errorf("%s did not start, and is still parked; see its pane, %s: %w", p.name(), pane.ID, err)
	}
	return p.shelf.Save(p.record)
}

// lookInPlace reads the session's pane, and fails unless Enter there would resume it.
func (p *parking) lookInPlace(ctx context.Context) (look tmuxctl.Look, err error) {
	refuse := func(why string) error {
		return fmt.Errorf("%s %w: %s; try: reaper resume %s", p.name(), errNotInPlace, why, p.record.ID)
	}
	switch state := p.record.State; {
	case !state.Waiting():
		return look, refuse("its state is " + string(state))
	case state != shelf.Parked || p.record.Pane == nil:
		return look, refuse("it has no pane")
	case !p.within(p.record):
		return look, refuse("its tmux server is not among tmux_sockets")
	}
	switch look, err = lookAt(ctx, p.record.Pane.Ref); {
	case err != nil:
		return look, refuse(err.Error())
	case look.InMode:
		return look, refuse("its pane is in copy mode")
	case !holdsCommand(look, p.record.Pane):
		return look, refuse("its prompt does not hold exactly the command that reaper typed")
	}
	return look, nil
}

// awaitAgent returns the agent that the pane's shell starts. The shell's hooks may
// have the terminal first, and a wrapper may stand between the two.
func (p *parking) awaitAgent(ctx context.Context) (started proctree.ID, err error) {
	pane := p.record.Pane
	err = until(ctx, 2*promptPatience, func() (bool, error) {
		m, err := newMachine()
		if err != nil {
			return false, err
		}
		m.identify([]agent.Agent{p.kind}, m.table.Tree(pane.Shell.Process.PID))
		for _, root := range m.roots() {
			if root.InForeground() {
				started = root.ID
				return true, nil
			}
		}
		look, err := lookAt(ctx, pane.Ref)
		if err == nil && shell.Listening(pane.Shell, look.Pane) && shell.Bare(look) && !shell.Cleared(look) {
			err = errors.New("the shell is back at its prompt")
		}
		return false, err
	})
	return started, err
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
		if !errors.Is(err, ErrAwake) {
			progress(parked, err)
		}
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
	if _, err := r.Wake(ctx, id); !errors.Is(err, ErrAwake) && !errors.Is(err, errNotInPlace) && !errors.Is(err, errNoMatch) {
		return err
	}
	return nil
}
