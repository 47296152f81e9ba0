package model

import (
	"slices"
	"strings"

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
