package reaper

import (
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
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

// MaxMessage is the most bytes that Send takes.
const MaxMessage = 64 << 10

// Send delivers a message to a session, and wakes it first if it is parked. It
// waits so long for an empty input box. On failure the error says where the text is kept.
func (r *Reaper) Send(ctx context.Context, query, text string, patience time.Duration) error {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
	if text == "" {
		return errors.New("the message is empty")
	}
	err := checkMessage(text)
	if err == nil {
		err = r.send(ctx, query, text, patience)
	}
	if errors.Is(err, proctree.ErrGone) {
		// It may have been parked while the message waited.
		err = r.send(ctx, query, text, patience)
	}
	if err == nil {
		return nil
	}
	path, keepErr := r.shelf.Keep(text + "\n")
	if keepErr != nil {
		return fmt.Errorf("%w\nthe message could not be kept (%w), so here it is:\n%s", err, keepErr, text)
	}
	return fmt.Errorf("%w\nthe message is kept in %s", err, path)
}

func checkMessage(text string) error {
	switch {
	case len(text) > MaxMessage:
		return fmt.Errorf("the message is longer than %d KiB; name a file in it instead", MaxMessage>>10)
	case !utf8.ValidString(text):
		return errors.New("the message is not UTF-8 text")
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return errors.New("the message holds a control character, which the agent would take for a key")
	case text[0] == '/' || text[0] == '!':
		return fmt.Errorf("the agent would run a message that begins with %q as a command; put a word in front", text[:1])
	case slices.Contains(exitWords, strings.ToLower(text)):
		return fmt.Errorf("the agent would take %q for its exit command; put a word in front", text)
	}
	return nil
}

// exitWords end a session when they are all that is entered.
var exitWords = []string{"exit", "quit", ":q", ":q!", ":wq", ":wq!"}

func (r *Reaper) send(ctx context.Context, query, text string, patience time.Duration) error {
	s, err := r.recipient(ctx, query)
	if err != nil {
		return err
	}
	if s.pane == nil {
		return fmt.Errorf("%s is not in a tmux pane", s.name())
	}

	// The lock keeps a pass, or another message, out of the box. It is not held while waiting.
	var obstacle error
	err = until(ctx, patience, func() (bool, error) {
		if _, _, obstacle = r.openBox(ctx, s, ""); obstacle != nil {
			return false, unlessObjection(obstacle)
		}
		unlock, err := r.lock(ctx, lockPatience)
		if err != nil {
			return false, err
		}
		defer unlock()
		var now *session
		var look tmuxctl.Look
		if now, look, obstacle = r.openBox(ctx, s, ""); obstacle != nil {
			return false, unlessObjection(obstacle)
		}
		// After a backslash Enter would begin a new line, and after @name it might complete it.
		if err := look.Paste(ctx, text+" "); err != nil {
			return false, err
		}
		return true, r.deliver(context.WithoutCancel(ctx), now, text)
	})
	if errors.Is(err, errTimeout) && obstacle != nil {
		return fmt.Errorf("%s was not ready for a message within %v: %w", s.name(), patience, obstacle)
	}
	return err
}

func unlessObjection(err error) error {
	if errors.As(err, new(objection)) {
		return nil
	}
	return err
}

// recipient returns the live session that query names, waking it if need be.
func (r *Reaper) recipient(ctx context.Context, query string) (*session, error) {
	// During a pass, a session can be neither running nor parked.
	unlock, err := r.lock(ctx, lockPatience)
	if err != nil {
		return nil, err
	}
	v, err := r.quickSurvey(ctx)
	if unlock(); err != nil {
		return nil, err
	}
	found, err := pick(query, r.candidates(v))
	if err != nil || found.live != nil {
		return found.live, err
	}
	if err := r.rehouse(ctx, found.id); err != nil {
		return nil, err
	}
	if _, err := r.Wake(ctx, found.id); err != nil && !errors.Is(err, ErrAwake) {
		return nil, err
	}
	err = until(ctx, startPatience, func() (bool, error) {
		if v, err = r.quickSurvey(ctx); err != nil {
			return false, err
		}
		if live, _ := v.named([]string{found.id}); len(live) > 0 {
			found.live = live[0]
		}
		return found.live != nil, nil
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for %s to run in tmux: %w", query, err)
	}
	return found.live, nil
}

// rehouse gives a window to a parked session whose own was closed, or is gone.
func (r *Reaper) rehouse(ctx context.Context, id string) error {
	return r.withRecord(ctx, id, func(record shelf.Record) error {
		if record.Pane == nil || !record.State.Waiting() || !r.within(record) {
			return nil
		}
		if _, err := lookAt(ctx, record.Pane.Ref); !errors.Is(err, tmuxctl.ErrPaneGone) {
			return nil
		}
		if _, err := r.ready(ctx, id, ownGroup(), ResumeOptions{}); err != nil {
			return err
		}
		p, err := r.reopen(ctx, record)
		if err != nil {
			return err
		}
		return p.moveIn(ctx)
	})
}

// openBox looks at s afresh, and objects unless it is waiting for a prompt with
// exactly typed in its input box.
func (r *Reaper) openBox(ctx context.Context, old *session, typed string) (*session, tmuxctl.Look, error) {
	s, look, err := r.reexamine(ctx, old)
	if err != nil {
		return nil, look, err
	}
	view := readScreen(s.kind, look)
	skips := s.Skips
	skips.Merge(view.Skips)
	if view.Input != typed {
		skips.Add(agent.Draft, "its input box holds unsent text")
	}
	if s.ID != old.ID {
		return nil, look, fmt.Errorf("%s has moved to another conversation", old.name())
	}
	inTheWay := []agent.Code{agent.Suspended, agent.Dialog, agent.Busy, agent.Draft, agent.Unreadable, agent.CopyMode}
	if skips = slices.DeleteFunc(slices.Clone(skips), func(skip agent.Skip) bool { return !slices.Contains(inTheWay, skip.Code) }); len(skips) > 0 {
		return nil, look, objection{skips}
	}
	if s.ID == "" {
		return nil, look, object(agent.Unsupported, "its conversation cannot be read, so delivery could not be confirmed")
	}
	return s, look, nil
}

// deliver presses Enter once the box shows the text that was pasted, and sees it arrive.
func (r *Reaper) deliver(ctx context.Context, s *session, text string) error {
	err := until(ctx, echoPatience, func() (bool, error) {
		look, err := lookAt(ctx, s.pane.Ref)
		if err != nil {
			return false, err
		}
		shown := readScreen(s.kind, look).Input
		if !showsPaste(shown, text) {
			return false, nil
		}
		if _, look, err = r.openBox(ctx, s, shown); err != nil {
			return false, unlessObjection(err)
		}
		return true, look.Press(ctx, tmuxctl.Enter)
	})
	if err != nil {
		return fmt.Errorf("the message was pasted into %s and not sent, because its input box did not show just that: %w", s.name(), err)
	}
	return r.confirm(ctx, s, text)
}

// confirm waits for text to be in the conversation, once, after where s last saw it.
func (r *Reaper) confirm(ctx context.Context, s *session, text string) error {
	// A history holds only the beginning of a very long turn.
	const enough = 4 << 10
	want := squeeze(text)
	want = want[:min(len(want), enough)]

	// An agent that has just started on a swapping machine is slow to write. The
	// lock is held meanwhile, so the limit is what other commands wait for it.
	var arrivals int
	err := until(ctx, lockPatience, func() (bool, error) {
		// A first prompt creates the transcript.
		conversation := s.kind.Inspect(r.input(s, time.Now())).Conversation
		history, _ := s.kind.History(conversation, s.End) // it may be half written
		arrivals = 0
		for _, turn := range history.Turns {
			if turn.FromUser && strings.Contains(squeeze(turn.Text), want) {
				arrivals++
			}
		}
		return arrivals > 0, nil
	})
	if err != nil || arrivals != 1 {
		return fmt.Errorf("the message was sent, but the conversation of %s shows it %d times; look before sending it again", s.name(), arrivals)
	}
	return nil
}

// showsPaste reports whether an input box shows text and nothing else. Agents wrap
// it, and collapse a long paste into one bracketed label.
func showsPaste(shown, text string) bool {
	collapsed := strings.HasPrefix(shown, "[Pasted") && strings.Index(shown, "]") == len(strings.TrimRight(shown, " "))-1
	return collapsed || squeeze(shown) == squeeze(text)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
