// Package park stops one session and leaves the way back. A pure [Step] says what
// comes next, in a park and in its recovery alike; the driver does it; and a [Pool]
// runs several drivers at once.
package park

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// Effect is one thing for the driver to do.
type Effect string

// The effects. Only Paste, Enter and Signal can cost a user anything, and each
// follows a Check at once.
const (
	Begin   Effect = ""        // nothing has been done yet
	Nothing Effect = "nothing" // step again
	Stop    Effect = "stop"    // save the record, and leave what remains to a later survey

	Hold   Effect = "hold"   // see that the pane outlives the agent
	Check  Effect = "check"  // save the record, then examine the session afresh
	Paste  Effect = "paste"  // the exit command
	Look   Effect = "look"   // at the screen
	Enter  Effect = "enter"  // on the exit command
	Signal Effect = "signal" // SIGTERM
	Await  Effect = "await"  // the exit for a moment, and then Look

	Escape  Effect = "escape"  // the agent's question
	Erase   Effect = "erase"   // the exit command, with Move.Keys
	Release Effect = "release" // undo Hold
	Forget  Effect = "forget"  // take the attempt off the shelf, and stop

	FindHolder Effect = "find-holder" // of the conversation
	EndHelpers Effect = "end-helpers" // that outlived the agent
	Verify     Effect = "verify"      // the transcript and the exit hint
	PutAway    Effect = "put-away"    // the worktree
	Close      Effect = "close"       // the pane or the tab
	Respawn    Effect = "respawn"     // a shell, in a pane that has none
	Type       Effect = "type"        // the resume command
	Tell       Effect = "tell"        // the resume command, outside tmux
)

// Observation is all that the driver has learned.
type Observation struct {
	// Command is the agent's exit command.
	Command string
	// Began is when this driver started, and Restarted is set if another began the attempt.
	Began     time.Time
	Restarted bool

	// After is the last effect, Took how long it took, and Err how it failed.
	After Effect
	Took  time.Duration
	Err   error
	Alive bool

	// These are from the last Check, Look or Await.
	View    agent.View
	Watched bool
	// Suspended is set unless the agent runs in its terminal's foreground. The box
	// on the screen is then one that it left there.
	Suspended bool
	// Unread is set while keys wait for the agent to take them.
	Unread bool

	// Holder is another process that has the conversation, and Misnamed is set when
	// the agent named another conversation as it left.
	Holder   int
	Misnamed bool
}

// Move is the next record, and the one thing to do about it.
type Move struct {
	Record shelf.Record
	// Wait comes before the effect.
	Wait   time.Duration
	Effect Effect
	Keys   tmuxctl.Keys
	// Err is why the attempt turns back or stops, the first time that it does.
	Err error
	// Warning is for the log.
	Warning string
}

// None of these is waited out in a park that goes well. Each is set by a machine that is swapping.
const (
	// wakeTimeout is for a key to reach an idle agent, which is swapped out first.
	wakeTimeout = 20 * time.Second
	exitTimeout = 20 * time.Second
	// lingerTimeout is how long a key or an order that has shown no effect may yet have one.
	lingerTimeout = 5 * time.Minute
	// restartTimeout stands in for a wait that the next survey can as well take up again.
	restartTimeout = time.Second
)

// Step is the whole protocol, and a pure function. Recovery has one rule of its
// own: after a restart, nothing is pasted, entered or signalled.
func Step(record shelf.Record, seen Observation, now time.Time) Move {
	record = model.Clone(record)
	s := &step{Move: Move{Record: record}, Attempt: record.Attempt, seen: seen, now: now}
	if s.Phase == "" {
		s.adopt()
	}
	s.Effect = s.next()
	// For a reaper that knows no phases.
	s.Sent, s.TakenBack = !s.Ordered.IsZero(), s.Phase == model.Lingering || s.Phase == model.Undone
	return s.Move
}

// step is a Move in the making. Its methods return the effect.
type step struct {
	Move
	*shelf.Attempt
	seen Observation
	now  time.Time
}

// adopt gives a record without a phase the most careful one that fits.
func (s *step) adopt() {
	s.Since = s.Record.ParkedAt
	if s.Sent {
		s.Ordered, s.Seen = s.Since, true
	}
	switch {
	case s.Sent && s.TakenBack:
		s.Phase = model.Lingering
	case s.Sent:
		s.Phase = model.Ordered
	case s.TakenBack || s.BySignal:
		s.Phase = model.Undone
	default:
		s.Phase = model.Pasting
	}
}

func (s *step) next() Effect {
	switch {
	case model.HasExited(s.Record):
		return s.exited()
	case !s.seen.Alive:
		return s.enter(model.Exited, FindHolder)
	}
	switch s.Phase {
	case model.Recorded:
		return s.recorded()
	case model.Pasting:
		return s.pasting()
	case model.Echoed:
		return s.order()
	case model.Ordered:
		return s.ordered()
	case model.Cancelling:
		return s.cancelling()
	case model.Lingering:
		return s.lingering()
	case model.Undone:
		return s.undone()
	}
	return s.erasing()
}

func (s *step) enter(phase shelf.Phase, effect Effect) Effect {
	if phase != s.Phase {
		s.Phase, s.Since, s.Pressed = phase, s.now, time.Time{}
	}
	return effect
}

// since is the time from then, whichever way the clock has been set.
func (s *step) since(then time.Time) time.Duration { return s.now.Sub(then).Abs() }

// again repeats an effect after a rest.
func (s *step) again(effect Effect) Effect {
	s.Wait = world.Rest(min(s.since(s.Since), s.since(s.seen.Began)), s.seen.Took)
	return effect
}

func (s *step) recorded() Effect {
	switch {
	case s.seen.Restarted || s.seen.Err != nil:
		s.Err = s.seen.Err
		return s.undo()
	case s.RemainOnExit != nil && s.seen.After != Hold:
		return Hold
	case s.BySignal:
		return s.order()
	}
	return s.enter(model.Pasting, Check)
}

// mustCheckAgain reports whether a key has been put off: the pane changed before
// it went, or the screen that was checked is behind the keys that someone has typed.
func (s *step) mustCheckAgain() bool {
	return errors.Is(s.seen.Err, tmuxctl.ErrChanged) || s.seen.After == Check && s.seen.Err == nil && s.seen.Unread
}

var errUnsettled = errors.New("its pane did not keep still for long enough to take a key")

func (s *step) pasting() Effect {
	seen := s.seen
	switch {
	case seen.Restarted:
		return s.takeBack(nil)
	case s.mustCheckAgain() && s.since(s.Since) < world.EchoTimeout:
		return s.again(Check)
	case s.mustCheckAgain():
		s.Err = errUnsettled
		return s.undo()
	case seen.After == Check && seen.Err != nil:
		s.Err = seen.Err
		return s.undo()
	case seen.After == Check:
		s.Pressed = s.now
		return Paste
	case seen.Err != nil: // a call that failed may still have got through
		return s.takeBack(seen.Err)
	case seen.After == Paste:
		return Look
	case strings.Contains(seen.View.Input, seen.Command):
		s.Seen = true
		return s.enter(model.Echoed, Nothing)
	case s.since(s.Pressed) >= wakeTimeout:
		return s.takeBack(fmt.Errorf("%s did not show in its input box within %v", seen.Command, wakeTimeout))
	}
	return s.again(Look)
}

func (s *step) order() Effect {
	if s.seen.Restarted {
		return s.takeBack(nil)
	}
	s.Ordered = s.now
	return s.enter(model.Ordered, Check)
}

func (s *step) ordered() Effect {
	seen := s.seen
	switch {
	case seen.After == Begin:
		return Look
	case seen.After == Look || seen.After == Await:
		return s.awaitingExit()
	case s.mustCheckAgain() && s.since(s.Since) < world.EchoTimeout:
		return s.again(Check)
	case s.mustCheckAgain():
		s.Ordered = time.Time{}
		return s.takeBack(errUnsettled)
	case seen.After == Check && seen.Err != nil:
		s.Ordered = time.Time{}
		return s.takeBack(seen.Err)
	case seen.After == Check && s.BySignal:
		s.Ordered = s.now
		return Signal
	case seen.After == Check:
		s.Ordered = s.now
		return Enter
	case seen.Err != nil: // a call that failed may still have got through
		return s.takeBack(seen.Err)
	}
	return Await
}

func (s *step) awaitingExit() Effect {
	seen := s.seen
	readable := seen.Err == nil && !s.BySignal && !seen.Suspended
	switch {
	case readable && seen.View.ExitQuestion != nil:
		return s.cancel()
	case readable && seen.Restarted && s.holdsOurs() && s.since(seen.Began) >= restartTimeout:
		return s.takeBack(nil) // most likely Enter was never pressed
	case s.since(s.Ordered) < exitTimeout:
		return Await
	}
	err := fmt.Errorf("it did not exit within %v, and was left running", exitTimeout)
	// What hides the box may be a question that is not known. After a restart it may be the user's.
	if readable && !seen.View.HasBox && !seen.Watched && !seen.Restarted {
		s.Err = err
		return s.enter(model.Cancelling, Look)
	}
	return s.takeBack(err)
}
