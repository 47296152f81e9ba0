package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/reaper"
)

func (a *app) summarizeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "summarize [SESSION]",
		Short: "Have a model write a parked session's card again",
		Long: `Have a small model write a session's card again, through your own "claude -p",
from an excerpt of the conversation.` + hereHelp,
		Args:              sessionOrHere,
		ValidArgsFunction: a.completeSession(shelvedSession),
	}
	onlyNew := command.Flags().Bool("new", false, "send only the turns that the card lacks, if there are any")
	command.RunE = a.with(func(ctx context.Context, args []string) error {
		depth := reaper.Everything
		if *onlyNew {
			depth = reaper.NewTurns
		}
		entry, err := a.Summarize(ctx, sessionOf(args), depth)
		if err == nil {
			a.printEntry(entry)
		}
		return err
	})
	return command
}
