package park

import (
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// question is an agent's asking whether it should really exit. The answer is always no.
type question struct{ agent.Skip }

func (q question) Error() string { return "it asked before exiting, and was told to stay: " + q.Detail }

func (s *step) cancel() Effect {
	s.Question, s.Seen = s.seen.View.ExitQuestion, true
	s.Err = question{*s.Question}
	s.enter(model.Cancelling, Nothing)
	return s.cancelling()
}

func (s *step) takeBack(why error) Effect {
	if s.Err = why; s.BySignal {
		return s.cleared()
	}
	return s.enter(model.Erasing, Look)
}

// cleared follows once nothing of reaper's is on the agent's screen.
func (s *step) cleared() Effect {
	if s.Ordered.IsZero() {
		return s.undo()
	}
	return s.enter(model.Lingering, Look)
}

// mustLook reports whether the screen has not been read since the last keys.
func (s *step) mustLook() bool {
	if errors.Is(s.seen.Err, tmuxctl.ErrChanged) {
		s.Pressed = time.Time{}
	}
	return s.seen.After != Look && s.seen.After != Await
}

// mayPress keeps keys from going twice: a second Escape opens a menu, and a second
// erasure takes the user's text. They go again only long after they were lost.
func (s *step) mayPress() bool {
	return !s.seen.Unread && (s.Pressed.IsZero() || s.since(s.Pressed) >= wakeTimeout)
}

// lookAgain waits for the screen to change, and then leaves that to a later survey.
func (s *step) lookAgain() Effect {
	timeout := world.EchoTimeout
	if s.seen.Restarted {
		timeout = restartTimeout
	}
	if s.seen.Err != nil || min(s.since(s.Since), s.since(s.seen.Began)) >= timeout {
		return Stop
	}
	return s.again(Look)
}

func (s *step) cancelling() Effect {
	seen := s.seen
	unknown := s.Question == nil && !seen.View.HasBox && !seen.Watched && !seen.Restarted
	switch {
	case s.mustLook():
		return s.again(Look)
	case errors.Is(seen.Err, tmuxctl.ErrPaneGone):
		return s.cleared()
	case seen.Err != nil || seen.Suspended:
	case seen.View.ExitQuestion != nil || unknown:
		if s.mayPress() {
			s.Pressed = s.now
			return Escape
		}
	case seen.View.HasBox:
		if s.Question != nil {
			s.Ordered = time.Time{} // the question was the order's answer
		}
		return s.enter(model.Erasing, Look)
	}
	return s.lookAgain()
}

func (s *step) erasing() Effect {
	seen := s.seen
	switch {
	case s.mustLook():
		return s.again(Look)
	case errors.Is(seen.Err, tmuxctl.ErrPaneGone):
		return s.cleared()
	case seen.Err != nil || seen.Suspended:
	case seen.View.ExitQuestion != nil && !s.Ordered.IsZero():
		return s.cancel()
	case !seen.View.HasBox:
	case s.holdsOurs():
		if s.Seen = true; s.mayPress() {
			return s.erase()
		}
	case s.Seen, s.since(s.Since) >= lingerTimeout && !seen.Unread:
		return s.cleared()
	}
	return s.lookAgain()
}

// holdsOurs reports whether the exit command in the input box is reaper's. After a
// restart, a draft may merely mention it.
func (s *step) holdsOurs() bool {
	at := strings.Index(s.seen.View.Input, s.seen.Command)
	return at == 0 || at > 0 && !s.seen.Restarted
}

func (s *step) erase() Effect {
	keys, possible := erasure(s.seen.View, s.seen.Command, s.seen.Watched)
	if !possible {
		s.Warning = s.seen.Command + " is still in its input box, amid text typed at the same moment"
		return s.cleared()
	}
	s.Keys, s.Pressed = keys, s.now
	return Erase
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

func (s *step) lingering() Effect {
	seen := s.seen
	gone := errors.Is(seen.Err, tmuxctl.ErrPaneGone)
	switch {
	case s.mustLook():
		return Look
	case seen.Err != nil && !gone, seen.Suspended && !gone, seen.Unread:
	case seen.View.ExitQuestion != nil && !s.BySignal && !seen.Watched && !gone:
		return s.cancel()
	case s.since(s.Ordered) >= lingerTimeout:
		s.Ordered = time.Time{}
		return s.undo()
	}
	return Stop
}

func (s *step) undo() Effect {
	if s.RemainOnExit != nil {
		return s.enter(model.Undone, Release)
	}
	return s.enter(model.Undone, Forget)
}

func (s *step) undone() Effect {
	switch {
	case s.seen.After != Release:
		return s.undo()
	case s.seen.Err != nil && !errors.Is(s.seen.Err, tmuxctl.ErrPaneGone):
		return Stop
	}
	return Forget
}
