package reaper

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/tmuxctl"
)

// question is an agent's asking whether it should really exit. The answer is always no.
type question struct{ agent.Skip }

func (q question) Error() string { return "it asked before exiting, and was told to stay: " + q.Detail }

// exit asks the agent to leave, and waits until it has. It never kills it.
func (p *parking) exit(ctx context.Context, j job) error {
	if err := p.holdPane(ctx); err != nil {
		return err
	}
	var typed string
	if !p.record.Attempt.BySignal {
		typed = p.kind.Traits().ExitCommand
		if err := p.paste(ctx, j, typed); err != nil {
			return err
		}
		reached("pasted", p.record)
	}
	if err := p.order(ctx, j, typed); err != nil {
		return err
	}
	reached("sent", p.record)
	return p.awaitExit(ctx, exitPatience)
}

// order presses Enter on what was typed or, with nothing typed, sends SIGTERM.
func (p *parking) order(ctx context.Context, j job, typed string) error {
	ahead, attempt := p.record, *p.record.Attempt
	ahead.Attempt, attempt.Sent = &attempt, true
	if err := p.shelf.Save(ahead); err != nil {
		return err
	}
	err := until(ctx, echoPatience, func() (bool, error) {
		_, look, err := p.check(ctx, j, typed)
		switch {
		case err != nil:
			return false, err
		case typed == "":
			err = p.record.Process.Signal(syscall.SIGTERM)
		default:
			err = look.Press(ctx, tmuxctl.Enter)
		}
		// A call that failed in any other way may still have got through.
		p.record.Attempt.Sent = !errors.Is(err, tmuxctl.ErrChanged)
		return true, err
	})
	if !p.record.Attempt.Sent {
		_ = p.shelf.Save(p.record) // if it fails, a crash during the undo costs a wait
	}
	return err
}

const remainOnExit = "remain-on-exit"

// holdPane sees to it that the pane outlives the agent.
func (p *parking) holdPane(ctx context.Context) error {
	if p.record.Attempt.RemainOnExit == nil {
		return nil
	}
	defer reached("held", p.record)
	return p.setOption(ctx, remainOnExit, "on")
}

// releasePane undoes holdPane.
func (p *parking) releasePane(ctx context.Context) error {
	if own := p.record.Attempt.RemainOnExit; own != nil {
		return p.setOption(ctx, remainOnExit, *own)
	}
	return nil
}

func (p *parking) setOption(ctx context.Context, name, value string) error {
	look, err := lookAt(ctx, p.record.Pane.Ref)
	if err != nil {
		return err
	}
	return look.SetOption(ctx, name, value)
}

// paste puts text in the agent's empty input box, and waits for it to show.
func (p *parking) paste(ctx context.Context, j job, text string) error {
	err := until(ctx, echoPatience, func() (bool, error) {
		_, look, err := p.check(ctx, j, "")
		if err != nil {
			return false, err
		}
		err = look.Paste(ctx, text)
		p.touched = !errors.Is(err, tmuxctl.ErrChanged)
		p.unseen = p.touched
		return true, err
	})
	if err != nil {
		return err
	}
	err = until(ctx, rousePatience, func() (bool, error) {
		look, err := lookAt(ctx, j.pane.Ref)
		if err != nil {
			return false, err
		}
		view := readScreen(p.kind, look)
		p.unseen = !strings.Contains(view.Input, text)
		return !p.unseen || !p.record.Process.Alive(), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to show in the input box: %w", text, err)
	}
	return nil
}

// awaitExit returns when the agent has gone, has a question, or has had its time.
func (p *parking) awaitExit(ctx context.Context, patience time.Duration) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		moment, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		err := p.record.Process.Wait(moment)
		cancel()
		if err == nil {
			return nil
		}
		if p.record.Pane == nil {
			continue
		}
		if look, err := lookAt(ctx, p.record.Pane.Ref); err == nil {
			if asked := readScreen(p.kind, look).ExitQuestion; asked != nil {
				return question{*asked}
			}
		}
	}
	p.stuck = !p.late // what is open after a break may be the user's
	return fmt.Errorf("it did not exit within %v, and was left running", patience)
}
