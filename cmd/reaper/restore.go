package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore",
		Short: "Give parked and lost sessions their windows back after a restart",
		Long: `After tmux or the machine has restarted, open a window for each session that
was parked in a pane, or that the daemon saw running and that was lost. Each
gets its name, directory, last screen and typed command. No agent is started.`,
		Args: cobra.NoArgs,
		RunE: a.despite(func(ctx context.Context, _ []string) error {
			tally := a.tally("restored")
			if err := a.Restore(ctx, tally.add); err != nil {
				return err
			}
			if tally.done > 0 {
				a.out.Say(`Press Enter in a window to resume it, or run "reaper wake --all".`)
			}
			return tally.end("There is nothing to restore.")
		}),
	}
}
