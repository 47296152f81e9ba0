package reaper

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

// getShell starts a shell in a pane that has died with its agent. It always names
// the shell: the pane's own command would start the agent again, prompt and all.
func (p *parking) getShell(ctx context.Context) error {
	pane := p.record.Pane
	if pane.Shell.Process.PID != 0 {
		return nil
	}
	err := until(ctx, promptPatience, func() (bool, error) {
		look, err := lookAt(ctx, pane.Ref)
		if err != nil {
			return false, err
		}
		if look.Dead {
			return false, look.Respawn(ctx, shell.Start(pane.Shell, p.record.Launch.Dir))
		}
		// The pane's first process is the old one until it has been seen to die.
		root, err := proctree.Lookup(look.PID)
		if err != nil || root.ID == p.record.Attempt.Root {
			return false, nil
		}
		pane.Shell.Process = root.ID
		return true, nil
	})
	if err != nil {
		return err
	}
	return p.releasePane(ctx)
}

// errInUse means that a command line may hold someone's typing.
var errInUse = errors.New("its pane has been used since")

// handBack leaves the last screen and the resume command in the pane. If the shell
// is not back in time, or its user is, the command stays owed, for a later survey.
func (p *parking) handBack(ctx context.Context) error {
	pane := p.record.Pane
	look, err := p.awaitPrompt(ctx)
	if err == nil {
		err = p.label(ctx, look.Pane)
	}
	if err == nil {
		err = p.typeCommand(ctx, look)
	}
	if err == nil {
		err = p.paint(ctx)
	}
	switch pane.Owed = errors.Is(err, errTimeout) || errors.Is(err, errWatched); {
	case pane.Owed:
		p.log.Debugf("the command of %s is still to be typed: %v", p.name(), err)
	case errors.Is(err, errInUse), errors.Is(err, errGarbled):
		p.warn(fmt.Errorf("no command was typed, because %w; run: reaper resume %s", err, p.record.ID))
	default:
		return err
	}
	return nil
}

// awaitPrompt waits until the shell has drawn a prompt and is reading from it.
func (p *parking) awaitPrompt(ctx context.Context) (look tmuxctl.Look, err error) {
	err = p.untilPrompt(ctx, p.patience(promptPatience), func(seen tmuxctl.Look) (bool, error) {
		look = seen
		return true, p.unwatched(look)
	})
	return look, err
}

// errWatched means that someone has come to the pane, and may be typing.
var errWatched = errors.New("someone is looking at its pane")

// unwatched objects to a viewer, other than one who has just parked the session from within.
func (p *parking) unwatched(look tmuxctl.Look) error {
	if look.Watched && (p.late || p.record.Trigger != shelf.Self) {
		return errWatched
	}
	return nil
}

// untilPrompt calls try each time that the shell is seen at a prompt, until it is done.
func (p *parking) untilPrompt(ctx context.Context, patience time.Duration, try func(tmuxctl.Look) (bool, error)) error {
	// An agent leaves the cursor at the start of a row, and most prompts do not.
	return p.untilDrawn(ctx, patience, func(look tmuxctl.Look) bool { return look.CursorX > 0 }, try)
}

// untilDrawn is untilPrompt, given how to tell that a prompt has been drawn.
func (p *parking) untilDrawn(ctx context.Context, patience time.Duration, drawn func(tmuxctl.Look) bool, try func(tmuxctl.Look) (bool, error)) error {
	// A shell can seem to listen for a moment between two commands. A prompt proves
	// that it does, and so does keeping at it for this long.
	const unprompted = 800 * time.Millisecond
	var since time.Time
	return until(ctx, patience, func() (bool, error) {
		look, err := lookAt(ctx, p.record.Pane.Ref)
		switch {
		case err != nil:
			return false, err
		case !p.record.Pane.Shell.Process.Alive():
			return false, errInUse
		case !shell.Listening(p.record.Pane.Shell, look.Pane):
			since = time.Time{}
			return false, nil
		case since.IsZero():
			since = time.Now()
		}
		if !drawn(look) && time.Since(since) < unprompted {
			return false, nil
		}
		// Asked last, since it reads every process.
		if shell.Waiting(p.record.Pane.Shell, p.record.Process) {
			since = time.Time{}
			return false, nil
		}
		return try(look)
	})
}

var errGarbled = errors.New("the shell did not show it as it was given")

// typeCommand types the resume command as it is or, if it will not stand at a
// prompt, a command that reads it from a file.
func (p *parking) typeCommand(ctx context.Context, look tmuxctl.Look) error {
	pane, command := p.record.Pane, shell.Resume(p.record.Launch)
	path, err := p.shelf.Path(p.record.ID, shelf.Script)
	if err != nil {
		return err
	}
	if p.late {
		for _, text := range []string{command, shell.Source(path)} {
			if prompt, held := shell.Holds(look, text); held {
				pane.Typed, pane.Prompt = text, prompt
				return nil
			}
		}
		if !shell.Bare(look) {
			return errInUse
		}
	}

	if shell.Typeable(command, look.Width*(look.Height-promptRows)) && shell.Reads(pane.Shell, command) {
		if err := p.typeAfresh(ctx, command); !errors.Is(err, errGarbled) {
			return err
		}
	}
	if err := p.shelf.Write(p.record.ID, shelf.Script, []byte(command+"\n")); err != nil {
		return err
	}
	return p.typeAfresh(ctx, shell.Source(path))
}

// typeAfresh types text at a new prompt, on a screen that holds nothing else.
// Whatever was typed as the agent left goes to the scrollback, and is not run.
func (p *parking) typeAfresh(ctx context.Context, text string) error {
	pane := p.record.Pane
	anyway := func(tmuxctl.Look) bool { return true }
	err := p.untilDrawn(ctx, promptPatience, anyway, func(look tmuxctl.Look) (bool, error) {
		if err := p.unwatched(look); err != nil {
			return false, err
		}
		if !shell.Cleared(look) {
			return false, shell.Show(look.TTY, clearScreen)
		}
		if err := shell.AllowInterrupt(pane.Shell, look.TTY); err != nil {
			return false, err
		}
		return true, look.Press(ctx, shell.Reset(pane.Shell))
	})
	if err != nil {
		return err
	}
	err = p.untilDrawn(ctx, promptPatience, shell.Prompted, func(look tmuxctl.Look) (bool, error) {
		if err := p.unwatched(look); err != nil {
			return false, err
		}
		if !shell.Prompted(look) { // it may be ignoring Ctrl-C
			if err := look.Press(ctx, tmuxctl.CtrlU); err != nil {
				return false, err
			}
		}
		return true, look.Paste(ctx, text)
	})
	if err != nil {
		return err
	}
	err = until(ctx, echoPatience, func() (held bool, err error) {
		look, err := lookAt(ctx, pane.Ref)
		if err != nil {
			return false, err
		}
		pane.Prompt, held = shell.Holds(look, text)
		// Someone may have pressed Enter already.
		return held || shell.Running(pane.Shell), nil
	})
	if errors.Is(err, errTimeout) {
		return errGarbled
	}
	if err == nil {
		pane.Typed = text
		reached("typed", p.record)
	}
	return err
}

// paint puts the last screen above the command. It comes last, when the room that
// the prompt and the command leave is known, and the shell has nothing more to draw.
func (p *parking) paint(ctx context.Context) error {
	look, err := lookAt(ctx, p.record.Pane.Ref)
	if err != nil {
		return err
	}
	if _, held := shell.Holds(look, p.record.Pane.Typed); !held || hasBanner(look) {
		return nil
	}
	last, _ := p.shelf.Read(p.record.ID, shelf.LastScreen) // a lost or imported session may have none
	if err := shell.Show(look.TTY, abovePrompt(look, p.record, string(last))); err != nil {
		return err
	}
	reached("painted", p.record)
	return nil
}
