package main

import (
	"context"
	"fmt"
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

// addVersionFlag stands in for cobra's own, whose wording can be changed only by a
// template. With text/template in it, the linker keeps every method of every type:
// megabytes that the daemon would hold.
func addVersionFlag(root *cobra.Command) {
	asked, help := root.Flags().BoolP("version", "v", false, "version for reaper"), root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) { // all that the bare command runs
		if *asked {
			_, _ = fmt.Fprintln(command.OutOrStdout(), "reaper", buildVersion())
		} else {
			help(command, args)
		}
	})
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
