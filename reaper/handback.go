package reaper

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
// is not back in time, the command stays owed, for a later survey to type.
func (p *parking) handBack(ctx context.Context) error {
	pane := p.record.Pane
	look, err := p.awaitPrompt(ctx)
	if err == nil {
		err = p.label(ctx, look.Pane)
	}
	if err == nil {
		err = p.typeCommand(ctx, look)
	}
	switch pane.Owed = errors.Is(err, errTimeout); {
	case pane.Owed:
		p.log.Debugf("the shell of %s is not back yet", p.name())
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
		return !p.late || !look.Watched, nil
	})
	return look, err
}

// untilPrompt calls try each time that the shell is seen at a prompt, until it is done.
func (p *parking) untilPrompt(ctx context.Context, patience time.Duration, try func(tmuxctl.Look) (bool, error)) error {
	// A shell can seem to listen for a moment between two commands. A prompt proves
	// that it does, but some prompts end with the cursor on a line of its own.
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
		if look.CursorX == 0 && time.Since(since) < unprompted {
			return false, nil
		}
		return try(look)
	})
}

var errGarbled = errors.New("the shell did not show it as it was given")

// typeCommand types the resume command as it is or, if it will not stand at a
// prompt, a command that reads it from a file.
func (p *parking) typeCommand(ctx context.Context, look tmuxctl.Look) error {
	command := shell.Resume(p.record.Launch)
	path, err := p.shelf.Path(p.record.ID, shelf.Script)
	if err != nil {
		return err
	}
	for _, text := range []string{command, shell.Source(path)} {
		if prompt, held := shell.Holds(look, text); held {
			p.record.Pane.Typed, p.record.Pane.Prompt = text, prompt
			return nil
		}
	}
	if p.late && !shell.Bare(look) && !endsWithBanner(look) {
		return errInUse
	}

	if shell.Typeable(command, look.Width*(look.Height-promptRows)) {
		if err := p.typeBelowScreen(ctx, look, command); !errors.Is(err, errGarbled) {
			return err
		}
	}
	if err := p.shelf.Write(p.record.ID, shelf.Script, []byte(command+"\n")); err != nil {
		return err
	}
	return p.typeBelowScreen(ctx, look, shell.Source(path))
}

// typeBelowScreen paints the last screen, gets a fresh prompt under it, and types text there.
func (p *parking) typeBelowScreen(ctx context.Context, look tmuxctl.Look, text string) error {
	pane := p.record.Pane
	last, _ := p.shelf.Read(p.record.ID, shelf.LastScreen) // a lost or imported session may have none
	rows := lastScreen(p.record, string(last), look.Width, look.Height-promptRows-len(text)/max(look.Width, 1))
	if err := shell.Show(look.TTY, clearScreen+strings.Join(append(rows, ""), "\r\n")); err != nil {
		return err
	}

	// Whatever was typed as the agent left is discarded, not run.
	err := until(ctx, echoPatience, func() (bool, error) {
		look, err := lookAt(ctx, pane.Ref)
		if err != nil || !shell.Listening(pane.Shell, look.Pane) || look.CursorY < len(rows) && look.CursorX > 0 {
			return false, err
		}
		return true, look.Press(ctx, shell.Reset(pane.Shell))
	})
	if err != nil {
		return err
	}
	reached("painted", p.record)

	err = p.untilPrompt(ctx, promptPatience, func(look tmuxctl.Look) (bool, error) {
		if look.CursorY <= len(rows) && len(rows) < look.Height-1 {
			return false, nil
		}
		return true, look.Paste(ctx, text)
	})
	if err != nil {
		return err
	}
	err = until(ctx, echoPatience, func() (held bool, err error) {
		if look, err = lookAt(ctx, pane.Ref); err == nil {
			pane.Prompt, held = shell.Holds(look, text)
		}
		// Someone may have pressed Enter already.
		return held || err == nil && !shell.Listening(pane.Shell, look.Pane) && !look.InMode, err
	})
	if errors.Is(err, errTimeout) {
		return errGarbled
	}
	if err != nil {
		return err
	}
	pane.Typed = text
	reached("typed", p.record)

	if shown := shell.Rows(look); len(rows) < look.CursorY && strings.HasSuffix(shown[len(rows)], "^C") {
		return shell.Show(look.TTY, eraseRow(len(rows)))
	}
	return nil
}
