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

// lingering is how long an agent that took its order to exit, and is still there,
// may yet obey it. On a machine that is swapping, that can be minutes.
const lingering = 5 * time.Minute

// undo puts the pane back as its user had it, and takes the attempt off the shelf.
// If it cannot see that all is as it was, or the agent may yet exit, the record
// stays for a later survey. It reports whether the agent has exited after all.
func (p *parking) undo(ctx context.Context) (exited bool) {
	var err error
	if p.touched {
		err = p.takeBack(ctx)
		p.record.Attempt.TakenBack = err == nil
	}
	if !p.record.Process.Alive() {
		return true
	}
	if err == nil && p.record.Attempt.Sent && time.Since(p.record.ParkedAt).Abs() < lingering {
		err = errors.New("it may yet exit")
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
	return until(ctx, p.patience(echoPatience), func() (bool, error) {
		look, err := lookAt(ctx, p.record.Pane.Ref)
		if err != nil || !p.record.Process.Alive() {
			return true, err
		}
		view := readScreen(p.kind, look)
		opened := view.ExitQuestion != nil || p.stuck && !view.HasBox && !look.Watched
		switch {
		case !p.inForeground():
		case opened && p.record.Attempt.Sent && !cancelled:
			err = look.Press(ctx, tmuxctl.Escape)
			cancelled, p.asked = err == nil, view.ExitQuestion
		case !view.HasBox:
		case !p.holdsOurs(view):
			// A command that stood in the box all through a break was never entered.
			if cancelled || erased && p.late {
				p.record.Attempt.Sent = false
			}
			return erased || !p.unseen, nil
		case !erased:
			keys, possible := erasure(view, ours, look.Watched)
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

// holdsOurs reports whether the exit command in the input box is reaper's. After a
// break it is not known to have been pasted, and a draft may merely mention it.
func (p *parking) holdsOurs(view agent.View) bool {
	at := strings.Index(view.Input, p.kind.Traits().ExitCommand)
	return at == 0 || at > 0 && !p.late
}

// inForeground tells the agent's own input box from one that it left on the screen.
func (p *parking) inForeground() bool {
	process, err := proctree.Lookup(p.record.Process.PID)
	return err == nil && process.InForeground() && !process.Stopped
}

// erasure returns the keys that remove ours from the input box and leave the rest.
// They count from the start of the line, so that keys which someone has pressed,
// and which have yet to show, change nothing.
func erasure(view agent.View, ours string, watched bool) (keys tmuxctl.Keys, possible bool) {
	before, _, _ := strings.Cut(view.Input, ours)
	// Each of these characters is one step of the cursor. A collapsed paste, which
	// shows in brackets, is not.
	countable := !strings.ContainsFunc(before, func(r rune) bool { return r > unicode.MaxASCII || r == '[' })
	switch {
	case !view.AtEnd || !countable || strings.Contains(view.Input, "\n"):
		return "", false
	case view.Input == ours && !watched:
		return tmuxctl.CtrlU, true
	}
	// These work in vim's normal mode too, where Home and Backspace do not.
	return tmuxctl.CtrlA + repeat(tmuxctl.Right, len(before)) + repeat(tmuxctl.Delete, len(ours)) + tmuxctl.CtrlE, true
}

func repeat(keys tmuxctl.Keys, n int) tmuxctl.Keys {
	return tmuxctl.Keys(strings.Repeat(string(keys), n))
}
