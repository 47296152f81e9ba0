package resume

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// pasteTimeout is how long an agent may take to show a paste at all, or to finish starting.
const pasteTimeout = 20 * time.Second

// deliver presses Enter once the box shows the text that was pasted, and sees it arrive.
// If it cannot press Enter, it takes the text out again.
func deliver(ctx context.Context, w *world.World, s *model.Live, text string) error {
	err := world.Until(ctx, pasteTimeout, func() (bool, error) {
		_, view, err := readBox(ctx, w, s)
		return view.Input != "", err
	})
	obstacle := errors.New("its input box did not show just that")
	var before *model.Live
	if err == nil {
		timeout := world.EchoTimeout
		if time.Since(s.Tree[0].Started) < startTimeout {
			timeout = pasteTimeout
		}
		err = world.Until(ctx, timeout, func() (entered bool, err error) {
			if before, err = enter(ctx, w, s, text); model.IsObjection(err) {
				obstacle, err = err, nil
			}
			return before != nil, err
		})
	}
	if err == nil {
		return confirm(ctx, w, before, text)
	}
	if errors.Is(err, world.ErrTimeout) {
		err = obstacle
	}
	if takeBack(ctx, w, s, text) != nil {
		return fmt.Errorf("the message was not sent, and may still be in the input box of %s: %w", s.Name(), err)
	}
	return fmt.Errorf("the message was not sent to %s, and has been taken out again: %w", s.Name(), err)
}

func readBox(ctx context.Context, w *world.World, s *model.Live) (tmuxctl.Look, agent.View, error) {
	look, err := w.Look(ctx, s.Pane.Ref)
	if err != nil {
		return look, agent.View{}, err
	}
	return look, model.ReadScreen(s.Kind, look), nil
}

// enter presses Enter if the box shows text and nothing else, and then returns the
// session as it was just before.
func enter(ctx context.Context, w *world.World, s *model.Live, text string) (*model.Live, error) {
	_, view, err := readBox(ctx, w, s)
	if err != nil || !showsPaste(view.Input, text) {
		return nil, err
	}
	now, look, err := openBox(ctx, w, s, view.Input)
	if err != nil {
		return nil, err
	}
	return now, w.Terminal.Press(ctx, look.Pane, tmuxctl.Enter)
}

// takeBack erases text from the box, and waits to see it go.
func takeBack(ctx context.Context, w *world.World, s *model.Live, text string) error {
	var rest string
	if err := world.Until(ctx, world.EchoTimeout, func() (bool, error) {
		look, view, err := readBox(ctx, w, s)
		if err != nil || look.InMode || !w.Processes.Alive(s.Process) {
			return false, err
		}
		var keys tmuxctl.Keys
		if keys, rest = erasure(view, text, look.Watched && look.Active); keys == "" {
			return false, nil
		}
		return true, w.Terminal.Press(ctx, look.Pane, keys)
	}); err != nil {
		return err
	}
	return world.Until(ctx, pasteTimeout, func() (bool, error) {
		_, view, err := readBox(ctx, w, s)
		return view.HasBox && legible(view.Input) == legible(rest), err
	})
}

// confirm waits for text to be in the conversation, once, after where s last saw it.
func confirm(ctx context.Context, w *world.World, s *model.Live, text string) error {
	// A history holds only the beginning of a very long turn.
	const enough = 4 << 10
	want := fold(text)
	want = want[:min(len(want), enough)]
	// At the first Enter, Claude Code may only remove characters that cannot be seen.
	enterAgain, began := strings.ContainsFunc(text, invisible), time.Now()

	// An agent that has just started on a swapping machine is slow to write. The
	// lock is held meanwhile, so the limit is what other commands wait for it.
	var arrivals int
	err := world.Until(ctx, world.LockTimeout, func() (bool, error) {
		// A first prompt creates the transcript.
		conversation := s.Kind.Inspect(survey.Input(w, s, time.Now())).Conversation
		history, _ := s.Kind.History(conversation, s.End) // it may be half written
		arrivals = 0
		for _, turn := range history.Turns {
			if turn.FromUser && strings.Contains(fold(turn.Text), want) {
				arrivals++
			}
		}
		if arrivals == 0 && enterAgain && time.Since(began) > time.Second {
			entered, err := enter(ctx, w, s, text)
			enterAgain = entered == nil || errors.Is(err, tmuxctl.ErrChanged)
		}
		return arrivals > 0, nil
	})
	if err != nil || arrivals != 1 {
		return fmt.Errorf("the message was sent, but the conversation of %s shows it %d times; look before sending it again", s.Name(), arrivals)
	}
	return nil
}
