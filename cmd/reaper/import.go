package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/internal/units"
)

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import",
		Short: "Put what cc-park and claude-park have parked on the shelf",
		Long: `Read cc-park's ledger and claude-park's records, cards and saved transcripts.
Their files are not changed, and importing twice adds nothing.`,
		Args: cobra.NoArgs,
		RunE: a.with(func(ctx context.Context, _ []string) error {
			imported, err := a.Import(ctx)
			if err != nil {
				return err
			}
			for _, why := range imported.Skipped {
				a.err.Say("skipped %s", why)
			}
			for _, parked := range imported.Added {
				a.out.Say("imported %s", parked.Name())
			}
			a.out.Say("%s imported, %d known already, %d skipped", units.Count(len(imported.Added), "session"), imported.Known, len(imported.Skipped))
			return nil
		}),
	}
}
