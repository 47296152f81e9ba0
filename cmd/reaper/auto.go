package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
)

func (a *app) autoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "auto [on|off|status]",
		Short: "Pause or continue automatic parking",
		Long: `Turn parking by memory and by schedule off or on. The choice outlasts restarts
and reinstalls. "status" adds the service's state and the recent passes.`,
		ValidArgs: []string{"on", "off", "status"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: a.despite(func(ctx context.Context, args []string) error {
			report := len(args) == 0 || args[0] == "status"
			if !report {
				off := args[0] == "off"
				if err := a.shelf.SetPaused(off); err != nil && a.shelf.Paused() != off {
					return err
				} else if err != nil {
					a.err.Say("warning: %v\nThe choice may not outlast a restart of the machine.", err)
				}
			}
			daemon := a.Daemon()
			if daemon.Paused {
				a.out.Say(pausedLine)
			} else {
				a.out.Say("Automatic parking is on.")
			}
			if daemon.Paused = false; report || !daemon.Running {
				a.out.Say("%s", daemonLine(daemon))
			}
			if report {
				a.out.Say("%s", serviceLine(ctx))
				a.printPasses(daemon.NextSchedule)
			}
			return nil
		}),
	}
}

func (a *app) printPasses(next time.Time) {
	if !next.IsZero() {
		a.out.Say("The next scheduled pass is in %s.", units.Age(time.Until(next)))
	}
	passes := slices.DeleteFunc(a.shelf.Events(), func(e shelf.Event) bool { return e.Kind != shelf.EventPass })
	if len(passes) == 0 {
		a.out.Say("There has been no automatic pass yet.")
		return
	}
	var rows []display.Row
	for _, pass := range passes[max(0, len(passes)-5):] {
		rows = append(rows, display.Row{Cells: []display.Cell{
			{Text: pass.At.Local().Format("Mon 15:04")}, {Text: string(pass.Trigger)}, {Text: units.Size(pass.Freed)}, {Text: pass.Detail},
		}})
	}
	fmt.Fprintln(a.out)
	a.out.Table([]display.Column{{Title: "PASS"}, {Title: "TRIGGER"}, {Title: "FREED", Right: true}, {Title: "RESULT"}}, rows)
}
