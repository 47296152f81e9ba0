package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/reaper"
)

func (a *app) execCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "exec COMMAND... ID [REPLY...]",
		Short: "Run a resume command as its parked process was run",
		Long: `Give COMMAND the environment, umask and niceness of the process that was parked
as ID, and become it. Words after ID are the session's next message. This is
what reaper types in a parked pane.

It refuses only a conversation that is already open. With broken settings, a
full disk or no record, it warns and runs the command.`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.do(func(ctx context.Context, args []string) error {
			if err := a.openDespite(a.logger()); err != nil { // there is no state folder to look in
				a.warn(err)
				return become(args)
			}
			return a.Exec(ctx, args, func(parked reaper.Parked, reply string) { a.settleLater(parked, false, reply) })
		}),
	}
	command.Flags().SetInterspersed(false)
	return command
}
