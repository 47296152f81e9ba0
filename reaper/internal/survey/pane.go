package survey

import (
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/tmuxctl"
)

// paneCodes are the reasons that heedPane gives.
var paneCodes = []agent.Code{agent.OnScreen, agent.CopyMode, agent.Synchronized, agent.Kept}

// heedPane adds what tmux says of the session.
func heedPane(s *model.Live) {
	pane := *s.Pane
	if pane.Watched {
		s.Skips.Add(agent.OnScreen, "a tmux client is showing its pane")
	}
	if pane.InMode {
		s.Skips.Add(agent.CopyMode, "its pane is in copy mode, or takes no input")
	}
	if pane.Synchronized {
		s.Skips.Add(agent.Synchronized, "synchronize-panes is on for its pane")
	}
	if name := model.KeptBy(pane); name != "" {
		s.Skips.Add(agent.Kept, "%s is set", name)
	}
	switch value := model.Option(pane, model.IdleOption); value {
	case "":
	case "off", "never":
		s.Skips.Add(agent.Kept, "%s is %s", model.IdleOption, value)
	default:
		if idle, err := units.ParseDuration(value); err != nil {
			s.Skips.Add(agent.Kept, "%s: %v", model.IdleOption, err)
		} else {
			s.OwnIdle = &idle
		}
	}
}

// noteViewers keeps the time at which the pane was last on a screen. tmux does not
// say when a viewer left, so one who has left since the last survey has only just.
// A window that has become the previous one had a visit between two surveys.
func noteViewers(s *model.Live, now time.Time) {
	visited := s.Pane.Window.Previous && !s.Previous && len(s.Samples) > 0
	if s.Pane.Watched || s.Watched || visited {
		s.Viewed = now
	}
	if left := time.Unix(s.Pane.Left, 0); s.Pane.Left > 0 && left.After(s.Viewed) {
		s.Viewed = left
	}
	s.Watched, s.Previous = s.Pane.Watched, s.Pane.Window.Previous
}

// visitedSince reports whether someone has come to old's pane and left again, given
// the pane as it is now. A window also becomes the previous or the current one when another closes.
func visitedSince(old *model.Live, now tmuxctl.Pane) bool {
	before := old.Pane
	if before == nil || now.Window.Siblings < before.Window.Siblings {
		return false
	}
	return now.Window.Previous && !before.Window.Previous || now.Left > before.Left && time.Unix(now.Left, 0).After(old.IdleSince())
}
