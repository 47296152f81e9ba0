package resume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// place is where a session is woken. Each is further from how reaper left it than the last.
type place int

const (
	atTypedLine   place = iota
	atEmptyPrompt       // in its own pane, where the line has been erased
	inNewWindow
)

// errNotInPlace means that a pane is not provably as reaper left it.
var errNotInPlace = errors.New("cannot be woken in place")

const notAsTyped = "its prompt does not hold exactly the command that reaper typed"

func notInPlace(record shelf.Record, why string) error {
	return fmt.Errorf("%s %w: %s; try: reaper resume %s", model.Name(record), errNotInPlace, why, record.ID)
}

// findPlace returns the nearest place in which a session can be woken, up to furthest.
func findPlace(ctx context.Context, w *world.World, record shelf.Record, furthest place) (place, error) {
	mayMove := furthest == inNewWindow
	switch state := record.State; {
	case !state.Waiting():
		return 0, notInPlace(record, "its state is "+string(state))
	case record.Pane == nil || state != shelf.Parked && !mayMove:
		return 0, notInPlace(record, "it has no pane")
	case !w.Reaches(record):
		return 0, notInPlace(record, "its tmux server is not among tmux_sockets")
	}
	look, err := w.Look(ctx, record.Pane.Ref)
	switch {
	case mayMove && errors.Is(err, tmuxctl.ErrPaneGone):
		return inNewWindow, nil
	case err != nil:
		return 0, notInPlace(record, err.Error())
	case prompt.HoldsCommand(w, look, record.Pane):
		return atTypedLine, nil
	case furthest >= atEmptyPrompt && prompt.Unused(w, look, record.Pane):
		return atEmptyPrompt, nil
	case enterWasPressed(w, record):
		return 0, fmt.Errorf("%s %w", model.Name(record), ErrAwake)
	case mayMove:
		return inNewWindow, nil
	case look.InMode:
		return 0, notInPlace(record, "its pane is in copy mode")
	}
	return 0, notInPlace(record, notAsTyped)
}

// enterWasPressed reports whether the pane's shell is running the line, which may be waiting for the lock.
func enterWasPressed(w *world.World, record shelf.Record) bool {
	kind, unknown := w.Agent(record.Agent)
	table, err := w.Processes.Snapshot()
	return unknown == nil && err == nil && slices.ContainsFunc(table.Tree(record.Pane.Shell.Process.PID), func(p proctree.Process) bool {
		byReaper, byAgent := resumes(kind, w.Processes.Describe(p), record.ID)
		return byReaper || byAgent
	})
}

// group returns the cgroup that the session would run in. A new pane will be under whatever caps its server.
func (p place) group(w *world.World, pane *shelf.Pane) pressure.Group {
	if p == inNewWindow {
		return cmp.Or(w.Memory.GroupOf(pane.Server.PID), w.OwnGroup())
	}
	return w.Memory.GroupOf(pane.Shell.Process.PID)
}

// typeLine puts the session's line in its place, if it is not there. The caller saves the record.
func (p place) typeLine(ctx context.Context, w *world.World, record *shelf.Record) error {
	if p == atTypedLine {
		return nil
	}
	if p == inNewWindow {
		if err := prompt.Vacate(ctx, w, *record); err != nil {
			w.Log.Debugf("cannot unmark a pane: %v", err)
		}
		if _, err := reopen(ctx, w, record, nil); err != nil {
			return err
		}
		_ = w.Save(record) // a survey types the line if this reaper dies; a full disk is reported later
		return prompt.HandBack(ctx, w, record, false)
	}
	return prompt.TypeAgain(ctx, w, record)
}
