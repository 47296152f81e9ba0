package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) dropCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "drop [SESSION]",
		Short: "Take a session off the shelf without resuming it",
		Long: `Take a session off the shelf, and release its worktree. No conversation is
deleted, but reaper no longer protects it from the agent's own clean-up.` + hereHelp,
		Args:              sessionOrHere,
		ValidArgsFunction: a.completeSession(shelvedSession),
		RunE: a.despite(func(ctx context.Context, args []string) error {
			dropped, err := a.Drop(ctx, sessionOf(args))
			if err == nil {
				a.out.Say("Dropped %s. For a while yet, this brings it back: reaper resume %s", dropped.Name(), shortID(dropped.ID))
			}
			return err
		}),
	}
}
