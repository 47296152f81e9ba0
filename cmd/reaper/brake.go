package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

const guardName = "brake-guard"

// brakeCommands read no settings, so that broken ones leave nothing paused.
func (a *app) brakeCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: guardName, Short: "Undo the daemon's pauses should it die or hang", Hidden: true, Args: cobra.NoArgs,
		RunE: a.do(func(context.Context, []string) error { return reaper.GuardBrake() }),
	}, {
		Use: "brake-release", Short: "Let go of whatever a daemon left paused", Hidden: true, Args: cobra.NoArgs,
		RunE: a.do(func(context.Context, []string) error {
			dir, err := a.stateDir()
			if err != nil {
				return err
			}
			return reaper.ReleaseBrake(shelf.At(dir))
		}),
	}}
}

// guardCommand is how the daemon starts its guard.
func (a *app) guardCommand() ([]string, error) {
	if runtime.GOOS == "linux" {
		// That is this very program even after an upgrade, and "pkill reaper" passes it by.
		return []string{"/proc/self/exe", guardName}, nil
	}
	return a.self(guardName)
}

func brakeLine(d reaper.DaemonStatus) string {
	switch {
	case d.Braking:
		return "\nThe brake is on. It " + d.LastBrake + "."
	case d.LastBrake != "":
		return fmt.Sprintf("\n%s ago the brake %s.", units.Age(time.Since(d.LastBrakeAt)), d.LastBrake)
	}
	return ""
}
