package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) gateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "gate [-- COMMAND...]",
		Short: "Make room, then run a command, or refuse",
		Long: `Run COMMAND if there is memory for it. Below the refusal line, first park what
can be parked; if that is not enough, exit 69 and name the largest sessions.
Without COMMAND, the exit code is the answer.`,
		Example: "  alias claude='reaper gate -- claude'",
		RunE: a.despite(func(ctx context.Context, args []string) error {
			if err := a.Gate(ctx); err != nil || len(args) == 0 {
				return err
			}
			return become(args)
		}),
	}
	command.Flags().SetInterspersed(false)
	return command
}
