package model

import (
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/tmuxctl"
)

// The tmux options through which users speak to reaper, and reaper to themes.
const (
	IdleOption     = "@reaper-idle"
	BrakeOption    = "@reaper-brake"
	LauncherOption = "@reaper-launcher"
	ParkedOption   = "@reaper-parked"
)

var (
	keepOptions = []string{"@reaper-keep", "@cc-park-keep"}
	// CloseOptions keep a finished session's window open when they are off.
	CloseOptions = []string{"@reaper-close", "@cc-park-close"}
	// PaneOptions are read with every look at a pane.
	PaneOptions = slices.Concat(keepOptions, CloseOptions, []string{IdleOption, BrakeOption, LauncherOption, ParkedOption})
)

// Option returns an option's value without its case or spaces.
func Option(pane tmuxctl.Pane, name string) string {
	return strings.ToLower(strings.TrimSpace(pane.Options[name]))
}

// IsOff reports whether an option is turned off, and not merely unset.
func IsOff(pane tmuxctl.Pane, name string) bool {
	return slices.Contains([]string{"0", "off", "no", "false"}, Option(pane, name))
}

// KeptBy returns the option that keeps the pane, or "".
func KeptBy(pane tmuxctl.Pane) string {
	for _, name := range keepOptions {
		if Option(pane, name) != "" && !IsOff(pane, name) {
			return name
		}
	}
	return ""
}

// ReadScreen returns what an agent makes of a look at its pane.
func ReadScreen(kind agent.Agent, look tmuxctl.Look) agent.View {
	return kind.ReadScreen(screenOf(look))
}

// Question returns the heading of the question that an agent is asking in its pane, or "".
func Question(kind agent.Agent, look tmuxctl.Look) string {
	if asker, asks := kind.(agent.Asker); asks {
		return asker.Question(screenOf(look))
	}
	return ""
}

func screenOf(look tmuxctl.Look) agent.Screen {
	return agent.Screen{
		Text: look.Screen, Title: look.Title,
		Width: look.Width, Height: look.Height,
		CursorX: look.CursorX, CursorY: look.CursorY, CursorVisible: look.CursorVisible,
	}
}
