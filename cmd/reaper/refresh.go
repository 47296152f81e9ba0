package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/reaper"
)

func (a *app) refreshCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "refresh",
		Short: "Bring the cards and previews up to date",
		Long: `Read each parked session's git state and conversation again. A model is asked
only to renew a summary that is stale or failed, or to add a missing preview.`,
		Args: cobra.NoArgs,
	}
	all := command.Flags().Bool("all", false, "write every summary's preview again")
	command.RunE = a.with(func(ctx context.Context, _ []string) error {
		entries, err := a.entries(ctx)
		if err != nil {
			return err
		}
		a.ReadCards(entries)
		tally := a.tally("refreshed")
		for _, entry := range entries {
			_, err := a.Summarize(ctx, entry.ID, refreshDepth(entry, *all))
			if ctx.Err() != nil {
				return ctx.Err()
			}
			tally.add(entry.Parked, err)
		}
		return tally.end(nothingParked)
	})
	return command
}

func refreshDepth(entry reaper.Entry, all bool) reaper.Depth {
	switch c := entry.Card; {
	case c.Summary.Stale || c.Problem != "" && entry.Shelved:
		return reaper.NewTurns
	case c.Summary.Text == "":
		return reaper.NoModel
	case all || c.Preview.Status == "":
		return reaper.PreviewOnly
	}
	return reaper.NoModel
}
