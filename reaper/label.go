package reaper

import (
	"context"
	"errors"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

const windowNameWidth = 24

// label marks the pane as parked. A window that tmux names would now be called
// after the shell, like every other, so it takes the session's title.
func (p *parking) label(ctx context.Context, pane tmuxctl.Pane) error {
	if err := pane.SetOption(ctx, parkedOption, p.record.ID); err != nil {
		return err
	}
	// A status line reads "#" in a window's name as a style.
	name := ansi.Truncate(strings.ReplaceAll(p.name(), "#", ""), windowNameWidth, "…")
	if p.record.Pane.AutoNamed && pane.Window.Panes == 1 && name != "" {
		p.record.Pane.Named = p.nameWindow(ctx, pane, name)
	}
	return nil
}

// nameWindow returns the name as tmux has it, or "". tmux 3.7 refuses some names,
// and that must not cost the pane its command.
func (p *parking) nameWindow(ctx context.Context, pane tmuxctl.Pane, name string) string {
	named, err := pane.NameWindow(ctx, name)
	if err != nil {
		p.log.Debugf("cannot name a window: %v", err)
	}
	return named
}

// vacate removes reaper's marks from the pane of a session that is no longer
// parked there, and the command too, which would now resume it a second time.
func (r *Reaper) vacate(ctx context.Context, record shelf.Record) error {
	pane := record.Pane
	if pane == nil || !r.mayTouch(pane.Server.Socket) {
		return nil
	}
	err := until(ctx, echoPatience, func() (bool, error) {
		look, err := lookAt(ctx, pane.Ref)
		if err != nil || look.Options[parkedOption] != record.ID {
			return true, err
		}
		// Copy mode only covers the prompt: a look and a key both pass beneath it.
		look.InMode = false
		if holdsCommand(look, pane) {
			if err := look.Press(ctx, tmuxctl.CtrlU); err != nil {
				return true, err
			}
		}
		if pane.Named != "" && look.Window.Name == pane.Named {
			err = look.AutoNameWindow(ctx)
		}
		return true, errors.Join(err, look.SetOption(ctx, parkedOption, ""))
	})
	if errors.Is(err, tmuxctl.ErrPaneGone) {
		return nil
	}
	return err
}

// holdsCommand reports whether the very shell that reaper typed into is at its
// prompt, with reaper's command there and nothing else.
func holdsCommand(look tmuxctl.Look, pane *shelf.Pane) bool {
	if pane.Typed == "" || !shell.Listening(pane.Shell, look.Pane) {
		return false
	}
	prompt, held := shell.Holds(look, pane.Typed)
	return held && prompt == pane.Prompt
}
