package resume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// MaxMessage is the most bytes that Send takes.
const MaxMessage = 64 << 10

// Send delivers a message to a session, and wakes it first if it is parked. It
// waits so long for an empty input box. On failure the error says where the text is kept.
func Send(ctx context.Context, w *world.World, query, text string, timeout time.Duration, force bool) error {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
	if fold(text) == "" {
		return errors.New("the message is empty")
	}
	err := checkMessage(text)
	if err == nil {
		err = send(ctx, w, query, text, timeout, force)
	}
	if errors.Is(err, proctree.ErrGone) {
		// It may have been parked while the message waited.
		err = send(ctx, w, query, text, timeout, force)
	}
	if err == nil {
		return nil
	}
	path, keepErr := w.Store.Keep(text + "\n")
	if keepErr != nil {
		return fmt.Errorf("%w\nthe message could not be kept (%w), so here it is:\n%s", err, keepErr, text)
	}
	return fmt.Errorf("%w\nthe message is kept in %s", err, path)
}

func checkMessage(text string) error {
	// An agent may drop what cannot be seen before it looks for a command.
	seen := strings.TrimSpace(without(text, invisible))
	switch {
	case len(text) > MaxMessage:
		return fmt.Errorf("the message is longer than %d KiB; name a file in it instead", MaxMessage>>10)
	case !utf8.ValidString(text):
		return errors.New("the message is not UTF-8 text")
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return errors.New("the message holds a control character, which the agent would take for a key")
	case strings.HasPrefix(seen, "/"), strings.HasPrefix(seen, "!"):
		return fmt.Errorf("the agent would run a message that begins with %q as a command; put a word in front", seen[:1])
	case slices.Contains(exitWords, strings.ToLower(seen)):
		return fmt.Errorf("the agent would take %q for its exit command; put a word in front", seen)
	}
	return nil
}

// exitWords end a session when they are all that is entered.
var exitWords = []string{"exit", "quit", ":q", ":q!", ":wq", ":wq!"}

func send(ctx context.Context, w *world.World, query, text string, timeout time.Duration, force bool) error {
	s, woken, err := recipient(ctx, w, query, force)
	if err != nil {
		return err
	}
	if s.InBackground { // a view may be showing any of them
		return fmt.Errorf("%s takes no message: %s", s.Name(), s.Skips[0].Detail)
	}
	if s.Pane == nil {
		return fmt.Errorf("%s is not in a tmux pane", s.Name())
	}

	// An agent draws its box a while before it reports that it is idle. The text can go
	// in meanwhile, and Enter waits for the report.
	vacant := func() (tmuxctl.Look, error) {
		if !woken {
			_, look, err := openBox(ctx, w, s, "")
			return look, err
		}
		return drawnBox(ctx, w, s)
	}

	// The lock keeps a park, or another message, out of the box. It is not held while waiting.
	var obstacle error
	err = world.Until(ctx, timeout, func() (bool, error) {
		if _, obstacle = vacant(); obstacle != nil {
			return false, unlessObjection(obstacle)
		}
		unlock, err := lock(ctx, w, s.ID, world.LockTimeout)
		if err != nil {
			return false, err
		}
		defer unlock()
		var look tmuxctl.Look
		if look, obstacle = vacant(); obstacle != nil {
			return false, unlessObjection(obstacle)
		}
		// After a backslash Enter would begin a new line, and after @name it might complete it.
		if err := w.Terminal.Paste(ctx, look.Pane, text+" "); err != nil {
			return false, err
		}
		return true, deliver(context.WithoutCancel(ctx), w, s, text)
	})
	if errors.Is(err, world.ErrTimeout) && obstacle != nil {
		return fmt.Errorf("%s was not ready for a message within %v: %w", s.Name(), timeout, obstacle)
	}
	return err
}

func unlessObjection(err error) error {
	if model.IsObjection(err) {
		return nil
	}
	return err
}

// recipient returns the live session that query names, waking it if need be.
func recipient(ctx context.Context, w *world.World, query string, force bool) (s *model.Live, woken bool, err error) {
	v, err := survey.Quick(ctx, w)
	if err != nil {
		return nil, false, err
	}
	found, err := survey.Pick(w, query, v.Candidates())
	if err != nil || found.Live != nil {
		return found.Live, false, err
	}
	if _, err := wake(ctx, w, found.ID, inNewWindow, force); err != nil && !errors.Is(err, ErrAwake) {
		return nil, false, err
	}
	err = world.Until(ctx, startTimeout, func() (bool, error) {
		if v, err = survey.Quick(ctx, w); err != nil {
			return false, err
		}
		if live, _, _ := v.Named([]string{found.ID}); len(live) > 0 {
			s = live[0]
			return true, nil
		}
		// Someone else may have started it.
		record, _ := w.Store.Load(found.ID)
		if kind, err := w.Agent(record.Agent); err == nil && record.Pane != nil && w.Reaches(record) {
			return false, checkQuestion(ctx, w, kind, record.Pane.Ref)
		}
		return false, nil
	})
	if err != nil {
		return nil, false, fmt.Errorf("waiting for %s to run in tmux: %w", query, err)
	}
	return s, true, nil
}

// drawnBox is openBox by the screen alone, for an agent that is starting. It fails at
// once if that is asking a question.
func drawnBox(ctx context.Context, w *world.World, s *model.Live) (tmuxctl.Look, error) {
	look, view, err := readBox(ctx, w, s)
	switch {
	case err != nil:
		return look, err
	case !w.Processes.Alive(s.Process):
		return look, proctree.ErrGone
	case !view.HasBox:
		return look, cmp.Or(unanswered(s.Kind, look), model.Object(agent.Dialog, "it shows no input box"))
	case view.Input != "" || len(view.Skips) > 0 || look.InMode:
		_, look, err = openBox(ctx, w, s, "")
	}
	return look, err
}

// openBox looks at s afresh, and objects unless it is waiting for a prompt with
// exactly typed in its input box.
func openBox(ctx context.Context, w *world.World, old *model.Live, typed string) (*model.Live, tmuxctl.Look, error) {
	s, look, err := survey.Reexamine(ctx, w, old)
	if err != nil {
		return nil, look, err
	}
	view := model.ReadScreen(s.Kind, look)
	skips := s.Skips
	skips.Merge(view.Skips)
	if view.Input != typed {
		skips.Add(agent.Draft, "its input box holds unsent text")
	}
	if s.ID != old.ID {
		return nil, look, fmt.Errorf("%s has moved to another conversation", old.Name())
	}
	inTheWay := []agent.Code{agent.Suspended, agent.Dialog, agent.Busy, agent.Draft, agent.Unreadable, agent.CopyMode}
	if skips = slices.DeleteFunc(slices.Clone(skips), func(skip agent.Skip) bool { return !slices.Contains(inTheWay, skip.Code) }); len(skips) > 0 {
		return nil, look, model.Objection{Skips: skips}
	}
	if s.ID == "" {
		return nil, look, model.Object(agent.Unsupported, "its conversation cannot be read, so delivery could not be confirmed")
	}
	return s, look, nil
}
