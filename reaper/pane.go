package reaper

import (
	"slices"
	"strings"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/tmuxctl"
)

// The tmux options through which users speak to reaper, and reaper to themes.
const (
	idleOption   = "@reaper-idle"
	parkedOption = "@reaper-parked"
)

var (
	keepOptions  = []string{"@reaper-keep", "@cc-park-keep"}
	closeOptions = []string{"@reaper-close", "@cc-park-close"}
	paneOptions  = slices.Concat(keepOptions, closeOptions, []string{idleOption, parkedOption})

	// paneCodes are the reasons that heedPane gives.
	paneCodes = []agent.Code{agent.OnScreen, agent.CopyMode, agent.Synchronized, agent.Kept}
)

func option(pane tmuxctl.Pane, name string) string {
	return strings.ToLower(strings.TrimSpace(pane.Options[name]))
}

func isOff(value string) bool { return slices.Contains([]string{"0", "off", "no", "false"}, value) }

// keptBy returns the option that keeps the pane, or "".
func keptBy(pane tmuxctl.Pane) string {
	for _, name := range keepOptions {
		if value := option(pane, name); value != "" && !isOff(value) {
			return name
		}
	}
	return ""
}

// heedPane adds what tmux says of the session.
func (s *session) heedPane() {
	pane := *s.pane
	if pane.Watched {
		s.Skips.Add(agent.OnScreen, "a tmux client is showing its pane")
	}
	if pane.InMode {
		s.Skips.Add(agent.CopyMode, "its pane is in copy mode, or takes no input")
	}
	if pane.Synchronized {
		s.Skips.Add(agent.Synchronized, "synchronize-panes is on for its pane")
	}
	if name := keptBy(pane); name != "" {
		s.Skips.Add(agent.Kept, "%s is set", name)
	}
	switch value := option(pane, idleOption); value {
	case "":
	case "off", "never":
		s.Skips.Add(agent.Kept, "%s is %s", idleOption, value)
	default:
		if idle, err := units.ParseDuration(value); err != nil {
			s.Skips.Add(agent.Kept, "%s: %v", idleOption, err)
		} else {
			s.ownIdle = &idle
		}
	}
}
