package reaper

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

// undo puts the pane back as its user had it, and takes the attempt off the shelf.
// If it cannot see that all is as it was, the record stays for a later survey to
// try again. It reports whether the agent turned out to have exited after all.
func (p *parking) undo(ctx context.Context) (exited bool) {
	var err error
	if p.touched {
		err = p.takeBack(ctx)
	}
	if !p.record.Process.Alive() {
		return true
	}
	if err == nil {
		err = p.releasePane(ctx)
	}
	if err == nil {
		err = p.forget()
	} else {
		err = errors.Join(err, p.shelf.Save(p.record))
	}
	if err != nil {
		p.log.Debugf("the attempt on %s is not undone yet: %v", p.name(), err)
	}
	return false
}

// takeBack cancels what reaper opened and erases what it typed, each at most once,
// and returns when the input box shows neither.
func (p *parking) takeBack(ctx context.Context) error {
	ours := p.kind.Traits().ExitCommand
	var cancelled, erased bool
	var before agent.View
	var steadySince time.Time

	return until(ctx, p.patience(echoPatience), func() (bool, error) {
		look, err := lookAt(ctx, p.record.Pane.Ref)
		if err != nil || !p.record.Process.Alive() {
			return true, err
		}
		view := readScreen(p.kind, look)
		if view.Input != before.Input || steadySince.IsZero() {
			before, steadySince = view, time.Now()
		}
		opened := view.ExitQuestion != nil || p.stuck && !view.HasBox && !look.Watched
		switch holdsOurs := strings.Contains(view.Input, ours); {
		case !p.inForeground():
		case opened && p.record.Attempt.Sent && !cancelled:
			err = look.Press(ctx, tmuxctl.Escape)
			cancelled = err == nil
		case !view.HasBox:
		case !holdsOurs:
			return erased || !p.unseen, nil
		case erased, view.Input != ours && time.Since(steadySince) < typingPause:
		default:
			keys, possible := erasure(view, ours)
			if !possible {
				p.log.Warnf("%s is still in the input box of %s, amid text typed at the same moment", ours, p.name())
				return true, nil
			}
			err = look.Press(ctx, keys)
			erased = err == nil
		}
		return false, err
	})
}

// inForeground tells the agent's own input box from one that it left on the screen.
func (p *parking) inForeground() bool {
	process, err := proctree.Lookup(p.record.Process.PID)
	return err == nil && process.InForeground() && !process.Stopped
}

// typingPause is how long someone must have stopped typing before reaper edits
// around their text, so that none of their keys is still on its way.
const typingPause = 300 * time.Millisecond

// erasure returns the keys that remove ours from the input box and leave the rest.
func erasure(view agent.View, ours string) (keys tmuxctl.Keys, possible bool) {
	_, after, _ := strings.Cut(view.Input, ours)
	// Each of these characters is one step of the cursor. A collapsed paste, which
	// shows in brackets, is not.
	countable := !strings.ContainsFunc(after, func(r rune) bool { return r > unicode.MaxASCII || r == '\n' || r == '[' })
	switch {
	case view.Input == ours:
		// Backspace does nothing in vim's normal mode.
		return tmuxctl.CtrlU, view.AtEnd
	case !view.AtEnd || !countable:
		return "", false
	}
	return repeat(tmuxctl.Left, len(after)) + repeat(tmuxctl.Backspace, len(ours)) + repeat(tmuxctl.Right, len(after)), true
}

func repeat(keys tmuxctl.Keys, n int) tmuxctl.Keys {
	return tmuxctl.Keys(strings.Repeat(string(keys), n))
}
