package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/cmd/reaper/internal/service"
	"github.com/reaper/reaper/reaper"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything that parking depends on",
		Long: `Check tmux, shells, memory readings, the service, the state folder, and whether
the agents' files and screens are in a form that reaper knows. It exits 1 if
parking cannot work.`,
		Args: cobra.NoArgs,
	}
	session := command.Flags().String("session", "", "examine the files of this live `SESSION`")
	_ = command.RegisterFlagCompletionFunc("session", a.completeLive) // the flag is there
	asJSON := jsonFlag(command)
	command.RunE = a.despite(func(ctx context.Context, _ []string) error {
		findings, err := a.Diagnose(ctx, *session)
		if err != nil {
			return err
		}
		findings = slices.Concat(a.checkSettings(), findings, checkService(ctx), []reaper.Finding{a.checkDaemon(), a.checkMetrics()})
		if *asJSON {
			err = printJSON(a.out, struct {
				Checks []reaper.Finding `json:"checks"`
			}{findings})
		} else {
			a.printFindings(findings)
		}
		if err == nil && slices.ContainsFunc(findings, func(f reaper.Finding) bool { return f.Health == reaper.Broken }) {
			return errReported
		}
		return err
	})
	return command
}

var healthStyles = map[reaper.Health]display.Style{reaper.Healthy: display.Green, reaper.Warning: display.Yellow, reaper.Broken: display.Red}

func (a *app) printFindings(findings []reaper.Finding) {
	rows := make([]display.Row, len(findings))
	for i, f := range findings {
		if f.Fix != "" {
			f.Detail += "\nfix: " + f.Fix
		}
		rows[i].Cells = []display.Cell{{Text: string(f.Health), Style: healthStyles[f.Health]}, {Text: f.Check}, {Text: f.Detail}}
	}
	a.out.Table(make([]display.Column, 3), rows)
}

func healthy(check, detail string) reaper.Finding {
	return reaper.Finding{Check: check, Health: reaper.Healthy, Detail: detail}
}

func warning(check, detail, fix string) reaper.Finding {
	return reaper.Finding{Check: check, Health: reaper.Warning, Detail: detail, Fix: fix}
}

func (a *app) checkSettings() (findings []reaper.Finding) {
	const check = "settings"
	if a.badSettings != nil {
		findings = append(findings, warning(check, a.badSettings.Error(), "mend the file; until then no command parks, and no daemon starts"))
	}
	for _, doubt := range a.config.Warnings {
		findings = append(findings, warning(check, doubt, `write minutes as "m", and months in days`))
	}
	return findings
}

func checkService(ctx context.Context) []reaper.Finding {
	const check = "service"
	manager, status, err := serviceStatus(ctx)
	switch {
	case errors.Is(err, service.ErrNoManager):
		return []reaper.Finding{healthy(check, `there is no service manager; the daemon is "reaper run"`)}
	case err != nil:
		return []reaper.Finding{warning(check, err.Error(), "log in again, so that the user's service manager runs")}
	case !status.Installed:
		return []reaper.Finding{warning(check, "not installed", "reaper service install")}
	case !status.Running:
		return []reaper.Finding{warning(check, status.State, "read "+status.LogCommand+"; then reaper service install")}
	}
	findings := []reaper.Finding{healthy(check, "running under "+manager.Name())}
	if lingers, err := manager.Linger(ctx); err == nil && !lingers && os.Getenv("SSH_CONNECTION") != "" {
		findings = append(findings, warning("linger", "the service stops when you log out, and tmux does not", service.LingerCommand))
	}
	return findings
}

func (a *app) checkDaemon() reaper.Finding {
	const check = "daemon"
	switch d := a.Daemon(); {
	case !d.Running:
		return warning(check, "none is running for this state folder, so nothing is parked by itself", "reaper service install, or reaper run")
	case d.Stalled:
		return warning(check, fmt.Sprintf("pid %d has missed its surveys", d.PID), "restart it: reaper service install")
	case d.Paused:
		return warning(check, "automatic parking is off", "reaper auto on")
	case d.DryRun:
		return warning(check, "it only observes", "start or install it without --dry-run")
	case d.Version != buildVersion():
		return warning(check, fmt.Sprintf("it is version %s, and this is %s", d.Version, buildVersion()), "restart it: reaper service install")
	default:
		return healthy(check, fmt.Sprintf("pid %d, version %s", d.PID, d.Version))
	}
}

func (a *app) checkMetrics() reaper.Finding {
	const check, fix = "metrics", `set metrics.listen to a free port, or to "off"`
	address, daemon := a.config.MetricsListen, a.Daemon()
	switch {
	case daemon.Metrics != "":
		return healthy(check, "http://"+daemon.Metrics+"/metrics")
	case address == "":
		return healthy(check, "off")
	}
	listener, err := net.Listen("tcp", address)
	if err == nil {
		err = listener.Close()
	}
	switch {
	case err != nil:
		return warning(check, err.Error(), fix)
	case daemon.Running:
		return warning(check, address+" is free, but the daemon does not serve it", fmt.Sprintf("kill -HUP %d", daemon.PID))
	}
	return healthy(check, address+" is free")
}
