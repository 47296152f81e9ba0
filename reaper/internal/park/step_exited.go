package park

import (
	"errors"
	"fmt"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/tmuxctl"
)

// exited is the protocol from the agent's exit on. After a restart it runs again
// from its beginning.
func (s *step) exited() Effect {
	seen := s.seen
	// A conversation that is open again after a restart has been resumed.
	moved := seen.Holder != 0 && !seen.Restarted
	switch seen.After {
	case FindHolder:
		return s.foundHolder(moved)
	case EndHelpers:
		return Verify
	case Verify, PutAway:
		return s.leave()
	case Close:
		if seen.Err == nil {
			return s.end(shelf.Closed)
		}
		return s.stay()
	case Respawn:
		return s.respawned(moved)
	case Nothing:
		if s.certain() {
			return Type
		}
		if s.Record.Warning == "" && !seen.Misnamed { // it may exit again before a survey sees it
			s.Record.Warning = "no command was typed, because it was running again; run: reaper resume " + s.Record.ID
		}
		return s.end(shelf.Parked)
	case Type, Tell:
		if errors.Is(seen.Err, tmuxctl.ErrPaneGone) {
			return s.end(shelf.PaneGone)
		}
		if seen.Err != nil {
			s.Warning = "the resume command is still to be typed: " + seen.Err.Error()
		}
		return s.end(shelf.Parked)
	}
	return FindHolder
}

// certain reports whether the conversation on record is the one that stopped. If
// not, nothing is typed, closed or cleaned.
func (s *step) certain() bool { return s.seen.Holder == 0 && !s.seen.Misnamed }

func (s *step) foundHolder(moved bool) Effect {
	switch {
	case s.seen.Err != nil:
		s.Err = s.seen.Err
		return Stop
	case s.seen.Holder == 0:
		return EndHelpers
	case !moved:
		return Verify
	}
	if s.Err = fmt.Errorf("its conversation lives on in process %d, so nothing was parked", s.seen.Holder); s.Record.Pane == nil {
		return Forget
	}
	return Respawn
}

func (s *step) leave() Effect {
	switch {
	case !s.certain():
		s.Err = s.seen.Err
	case s.Record.Shelving != nil && s.seen.After != PutAway:
		return PutAway
	// After a restart the pane may be in use again.
	case s.Close && !s.seen.Restarted && (s.Record.Pane != nil || s.InITerm):
		return Close
	}
	return s.stay()
}

func (s *step) stay() Effect {
	switch {
	case s.Record.Pane != nil:
		return Respawn
	// After a restart the terminal's name may be another terminal's.
	case s.Terminal != "" && !s.seen.Restarted:
		return Tell
	}
	return s.end(shelf.Parked)
}

func (s *step) respawned(moved bool) Effect {
	switch err := s.seen.Err; {
	case moved:
		return Forget
	case errors.Is(err, tmuxctl.ErrPaneGone):
		return s.end(shelf.PaneGone)
	case err != nil:
		s.Err = fmt.Errorf("it has exited, but its pane cannot be reached: %w", err)
		return Stop
	}
	return s.enter(model.Shell, Nothing)
}

func (s *step) end(state shelf.State) Effect {
	s.Record.State, s.Record.Attempt = state, nil
	return Stop
}
