package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/selftest"
	"github.com/reaper/reaper/internal/plain"
)

// withSelfTest gives the doctor its --self-test, which reads none of the user's settings.
func (a *app) withSelfTest(doctor *cobra.Command) *cobra.Command {
	doctor.Long += `

With --self-test it parks and resumes a stand-in instead, in a tmux server and a
home of its own, and prints a report that can go into a bug as it is.`
	wanted := doctor.Flags().Bool("self-test", false, "park and resume a stand-in, and touch no session")
	doctor.MarkFlagsMutuallyExclusive("self-test", "session")
	examine := doctor.RunE
	doctor.RunE = func(command *cobra.Command, args []string) error {
		if !*wanted {
			return examine(command, args)
		}
		a.started = true
		asJSON, err := command.Flags().GetBool("json")
		return errors.Join(err, a.selfTest(command.Context(), asJSON))
	}
	return doctor
}

func (a *app) selfTest(ctx context.Context, asJSON bool) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	report, err := selftest.Run(ctx, selftest.Options{Program: program, Version: buildVersion(), Shell: os.Getenv("SHELL")})
	if asJSON {
		err = errors.Join(err, printJSON(a.out, report))
	} else {
		a.printFindings(report.Checks)
		for _, part := range [][2]string{{"The pane", report.Screen}, {"What reaper said", report.Log}} {
			if part[1] != "" {
				fmt.Fprintf(a.out, "\n%s:\n%s\n", part[0], plain.Text(part[1]))
			}
		}
	}
	if err == nil && report.Failed() {
		return errReported
	}
	return err
}

// playStandIn is all that the program does when the self-test runs it as an agent.
func playStandIn() {
	if err := selftest.PlayStandIn(); err != nil {
		fmt.Fprintln(os.Stderr, "stand-in:", err)
		os.Exit(exitFailed)
	}
}
