package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/cmd/reaper/internal/service"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/reaper"
)

func (a *app) serviceCommand() *cobra.Command {
	install := &cobra.Command{
		Use:   "install",
		Short: "Install the daemon as a user service and start it, or upgrade it",
		Args:  cobra.NoArgs,
	}
	dryRun := install.Flags().Bool("dry-run", false, "install a daemon that only logs what it would park")
	linger := install.Flags().Bool("linger", false, "keep it running after you log out (systemd)")
	install.RunE = a.with(func(ctx context.Context, _ []string) error { return a.install(ctx, *dryRun, *linger) })

	return group("service", "Install, remove or check the background service", install,
		&cobra.Command{
			Use:   "uninstall",
			Short: "Stop and remove the service; parked sessions stay resumable",
			Args:  cobra.NoArgs,
			RunE:  a.do(a.uninstall),
		},
		&cobra.Command{
			Use:   "status",
			Short: "Say whether the service is installed and running",
			Args:  cobra.NoArgs,
			RunE: a.do(func(ctx context.Context, _ []string) error {
				a.out.Say("%s", serviceLine(ctx))
				return nil
			}),
		})
}

// group is a command that only holds others. A word that names none of them is a mistake.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(commands...)
	return command
}

const runInstead = `Run "reaper run" instead: in a tmux window of its own, or from whatever starts this container or login.`

func (a *app) install(ctx context.Context, dryRun, linger bool) error {
	if a.statePath != "" {
		return usageError{errors.New("the service takes no --state; set XDG_STATE_HOME, which the other commands heed too")}
	}
	manager, err := service.Detect()
	if errors.Is(err, service.ErrNoManager) {
		a.out.Say("No service was installed: %v.\n%s", err, runInstead)
		return nil
	}
	if err != nil {
		return err
	}
	options := service.Options{DryRun: dryRun, Environ: os.Environ()}
	if options.Executable, err = os.Executable(); err != nil {
		return err
	}
	if a.configPath != "" {
		options.ConfigPath = a.config.Path
	}
	if err := manager.Install(ctx, options); err != nil {
		return err
	}
	a.out.Say("%s\n", serviceLine(ctx))
	if manager.Name() == "systemd" && !dryRun {
		a.out.Say("tmux's scopes now have OOMPolicy=continue: should the kernel kill a process for\nmemory, its pane lives on. \"reaper service uninstall\" undoes that too.\n")
	}
	if err := a.printPlan(ctx, dryRun); err != nil {
		return err
	}

	if linger {
		if err := manager.EnableLinger(ctx); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("the service runs, but stops when you log out: %w", err)
		}
	}
	if lingers, err := manager.Linger(ctx); err == nil && !lingers {
		a.out.Say("\nThe service stops when you log out. To keep it running: %s", service.LingerCommand)
	}
	return nil
}

// printPlan says what the daemon watches, and what it is going to do.
func (a *app) printPlan(ctx context.Context, dryRun bool) error {
	status, err := a.Status(ctx)
	if err != nil {
		return err
	}
	a.printScopes(status.Scopes)
	if len(status.Scopes) > 0 {
		a.out.Say("\nBelow a parking line it parks just enough of the sessions idle for %s.\nFor the host, until that is critical, they must have been idle for %s.",
			units.Age(a.config.Pressure.Idle), units.Age(a.config.Pressure.HostIdle))
	}
	if schedule := a.config.Schedule; schedule.Idle != reaper.Never {
		a.out.Say("Every %s, first at %s, it parks those idle for %s, whatever is free.",
			units.Age(schedule.Every), status.Daemon.NextSchedule.Local().Format("15:04"), units.Age(schedule.Idle))
	}
	report, err := a.List(ctx, reaper.Request{})
	if err != nil {
		return err
	}
	fmt.Fprintln(a.out)
	if err := a.printReport(report, reaper.Request{}, false); err != nil {
		return err
	}
	switch {
	case dryRun:
		a.out.Say("\nThis service only observes. Install it again without --dry-run to let it park.")
	case status.Daemon.Paused:
		a.out.Say("\n%s", pausedLine)
	default:
		a.out.Say("\nTo pause it:    reaper auto off\nTo keep a pane: tmux set -p @reaper-keep on")
	}
	return nil
}

func (a *app) uninstall(ctx context.Context, _ []string) error {
	manager, err := service.Detect()
	switch {
	case errors.Is(err, service.ErrNoManager):
		a.out.Say("There is no service to remove: %v.", err)
	case err != nil:
		return err
	default:
		if err := manager.Uninstall(ctx); err != nil {
			return err
		}
		a.out.Say("The service is gone.")
	}
	a.warn(a.printWaysBack(ctx))
	return nil
}

// printWaysBack is the last chance to tell them: the program may be removed next, and
// the lines typed in parked panes run it.
func (a *app) printWaysBack(ctx context.Context) error {
	if err := a.openDespite(a.logger()); err != nil {
		return err
	}
	entries, err := a.Shelf(ctx)
	if len(entries) == 0 {
		return err
	}
	a.out.Say("\nEnter in a parked pane resumes it for as long as reaper is installed.\nAfter that, use these commands, which take the shell's environment.\n")
	var rows []display.Row
	for _, e := range entries {
		row := display.Row{Command: e.Resume, Cells: []display.Cell{{Text: e.Name()}}}
		if strings.Contains(e.Resume, " && reaper resume ") {
			row.Cells[0].Text += `: its flags may hold a secret, which only "reaper show --secrets" prints. Without reaper, resume this id in ` + e.Agent + " with your own flags"
		}
		rows = append(rows, row)
	}
	a.out.Table([]display.Column{{Title: "PARKED"}}, rows)
	return err
}

func serviceStatus(ctx context.Context) (service.Manager, service.Status, error) {
	manager, err := service.Detect()
	if err != nil {
		return nil, service.Status{}, err
	}
	status, err := manager.Status(ctx)
	return manager, status, err
}

func serviceLine(ctx context.Context) string {
	manager, status, err := serviceStatus(ctx)
	switch {
	case err != nil:
		return fmt.Sprintf("There is no service: %v.", err)
	case !status.Installed && !status.Running:
		return `The service is not installed; "reaper service install" does that.`
	case status.Line != "":
		status.State += ": " + status.Line
	}
	return fmt.Sprintf("The %s service is %s.\nIts log: %s", manager.Name(), status.State, status.LogCommand)
}
