package main

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the Makefile, through the linker.
var version string

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: a.do(func(context.Context, []string) error {
			a.out.Say("reaper %s", buildVersion())
			return nil
		}),
	}
}

// buildVersion falls back on what "go install" and "go build" stamp: the module's
// version, or one made from the commit.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, found := debug.ReadBuildInfo(); found && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
