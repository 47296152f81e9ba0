package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

func (a *app) parkNowCommand() *cobra.Command {
	var request reaper.Request
	command := &cobra.Command{
		Use:   "park-now",
		Short: "Park the sessions that are due, or that memory calls for",
		Long: `Run one pass now: park the sessions that have been idle for long enough, and as
many more as low memory calls for.

Naming a session with --only waives @reaper-keep and, unless --idle is given,
idle time. Nothing waives a safety check.`,
		Example: `  reaper park-now --idle 30m
  reaper park-now --free 4GiB
  reaper park-now --only %4,work:2`,
		Args: cobra.NoArgs,
	}
	a.requestFlags(command, &request)
	amountFlags(command, &request)
	dryRun := command.Flags().Bool("dry-run", false, "say what would be done, and do nothing")
	asJSON := jsonFlag(command)

	command.RunE = a.with(func(ctx context.Context, _ []string) (err error) {
		var report reaper.Report
		if *dryRun {
			report, err = a.List(ctx, request)
		} else {
			report, err = a.ParkNow(ctx, request, func(s reaper.Session, done, total int) { a.err.Say("[%d/%d] %s", done, total, s) })
		}
		if err != nil {
			return err
		}
		if *dryRun && *asJSON {
			for i := range report.Sessions {
				report.Sessions[i].Result = shelf.ResultSkipped
			}
		}
		if err := a.printReport(report, request, *asJSON); err != nil {
			return err
		}
		if _, freed := sum(report.Sessions, picked); freed < request.Free {
			a.err.Say("Only %s of the %s asked for can be freed.", units.Size(freed), units.Size(request.Free))
		}
		if passFailed(report, request) {
			return errReported
		}
		return nil
	})
	return command
}

// passFailed reports whether a park failed, or a session that was named stayed.
func passFailed(report reaper.Report, request reaper.Request) bool {
	return len(report.Unmatched) > 0 || slices.ContainsFunc(report.Sessions, func(s reaper.Session) bool {
		return s.Result == shelf.ResultFailed || len(request.Only) > 0 && !picked(s)
	})
}
