package prompt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

const windowNameWidth = 24

// label marks the pane as parked. A window that tmux names would now be called
// after the shell, like every other, so it takes the session's title.
func (t typist) label(ctx context.Context, pane tmuxctl.Pane) error {
	if err := t.w.Terminal.SetOption(ctx, pane, model.ParkedOption, t.record.ID); err != nil {
		return err
	}
	// A status line reads "#" in a window's name as a style.
	name := ansi.Truncate(strings.ReplaceAll(model.Name(*t.record), "#", ""), windowNameWidth, "…")
	if t.record.Pane.AutoNamed && pane.Window.Panes == 1 && name != "" {
		t.record.Pane.Named = NameWindow(ctx, t.w, pane, name)
	}
	return nil
}

// NameWindow returns the name as tmux has it, or "". tmux 3.7 refuses some names,
// and that must not cost the pane its command.
func NameWindow(ctx context.Context, w *world.World, pane tmuxctl.Pane, name string) string {
	named, err := w.Terminal.NameWindow(ctx, pane, name)
	if err != nil {
		w.Log.Debugf("cannot name a window: %v", err)
	}
	return named
}

// Vacate removes reaper's marks from the pane of a session that is no longer
// parked there, and the command too, which would now resume it a second time.
func Vacate(ctx context.Context, w *world.World, record shelf.Record) error {
	pane := record.Pane
	if pane == nil || !w.Reaches(record) {
		return nil
	}
	err := world.Until(ctx, world.EchoTimeout, func() (bool, error) {
		look, err := w.Look(ctx, pane.Ref)
		if err != nil || look.Options[model.ParkedOption] != record.ID {
			return true, err
		}
		// Copy mode only covers the prompt: a look and a key both pass beneath it.
		beneath := look
		if beneath.InMode = false; HoldsCommand(w, beneath, pane) {
			if err := w.Terminal.Press(ctx, look.Pane, tmuxctl.CtrlU); err != nil {
				return true, err
			}
		}
		if pane.Named != "" && look.Window.Name == pane.Named {
			err = w.Terminal.AutoNameWindow(ctx, look.Pane)
		}
		return true, errors.Join(err, w.Terminal.SetOption(ctx, look.Pane, model.ParkedOption, ""))
	})
	if errors.Is(err, tmuxctl.ErrPaneGone) {
		return nil
	}
	return err
}

// OpenWindow starts a shell like the given one in a new window.
func OpenWindow(ctx context.Context, w *world.World, socket, session string, like shelf.Shell, dir string) (tmuxctl.Pane, shelf.Shell, error) {
	pane, err := w.Terminal.NewWindow(ctx, socket, session, shell.Start(like, dir))
	if err != nil {
		return pane, like, err
	}
	return opened(w, pane, like)
}

// Split is OpenWindow for a new pane after the given one.
func Split(ctx context.Context, w *world.World, after tmuxctl.Pane, like shelf.Shell, dir string) (tmuxctl.Pane, shelf.Shell, error) {
	pane, err := w.Terminal.Split(ctx, after, shell.Start(like, dir))
	if err != nil {
		return pane, like, err
	}
	return opened(w, pane, like)
}

func opened(w *world.World, pane tmuxctl.Pane, like shelf.Shell) (tmuxctl.Pane, shelf.Shell, error) {
	process, err := w.Processes.Lookup(pane.PID)
	if err != nil {
		return pane, like, fmt.Errorf("the shell %s did not start: %w", like.Program, err)
	}
	like.Process = process.ID
	return pane, like, nil
}
