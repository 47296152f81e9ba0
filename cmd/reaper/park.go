package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/reaper"
)

func (a *app) parkCommand() *cobra.Command {
	var options reaper.ShelveOptions
	command := &cobra.Command{
		Use:   "park [SESSION]",
		Short: "Shelve a session for weeks",
		Long: `Put a session away: write its card, lock its worktree and leave a PARKED.md
there, remove directories that can be rebuilt, stop the agent and close its pane.

Inside a session, type "!reaper park". From outside, name the session.` + sessionHelp,
		Args: cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	flags.BoolVar(&options.Force, "force", false, "park even if background or scheduled work ends")
	flags.BoolVar(&options.NoClean, "no-clean", false, "keep node_modules, target and the like")
	flags.BoolVar(&options.NoClose, "no-close", false, "keep the pane, with the resume command typed")
	flags.BoolVar(&options.NoPR, "no-pr", false, "do not ask gh for the pull request")
	noSummary := flags.Bool("no-summary", false, "do not have a model write the card")
	summaryFile := flags.String("summary-file", "", "take the card from a Markdown `FILE`, or - for stdin")
	inOwnSession := flags.Bool(ownSessionFlag, false, "")
	flags.Lookup(ownSessionFlag).Hidden = true

	command.RunE = a.with(func(ctx context.Context, args []string) (err error) {
		if !*inOwnSession {
			return a.again()
		}
		// Whoever was reading goes with the agent.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
		if *summaryFile != "" {
			if options.Summary, err = readText(*summaryFile, card.MaxSummaryFile); err != nil {
				return usageError{err}
			}
		}
		parked, err := a.Shelve(context.WithoutCancel(ctx), strings.Join(args, ""), options)
		if err != nil {
			return err
		}
		a.printShelved(parked)
		if *noSummary || *summaryFile != "" {
			return nil
		}
		return a.detach("summarize", "--new", parked.ID)
	})
	return command
}

const ownSessionFlag = "own-session"

// again runs this same command in a process session of its own, and waits for it.
// An agent ends its commands as it exits, and the work goes on after that.
func (a *app) again() error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	args := arguments(os.Args)
	at := slices.Index(args, "park") + 1
	cmd := exec.Command(executable, slices.Insert(args, at, "--"+ownSessionFlag)...)
	cmd.Args[0] = "reaper"
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Run()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() > 0 {
		os.Exit(exit.ExitCode())
	}
	return err
}

// readText reads a file, or standard input for "-", of limit bytes at most.
func readText(path string, limit int) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > limit:
		return "", fmt.Errorf("%s holds more than %d KiB", file.Name(), limit>>10)
	case strings.TrimSpace(string(text)) == "":
		return "", fmt.Errorf("%s is empty", file.Name())
	}
	return string(text), nil
}

func (a *app) printShelved(parked reaper.Parked) {
	a.out.Say("Parked %s, which freed %s.", parked.Name(), units.Size(parked.Freed))
	a.printAftermath(parked)
	a.out.Say("To bring it back: reaper resume %s", shortID(parked.ID))
}

func (a *app) printAftermath(parked reaper.Parked) {
	for _, note := range append([]string{parked.Rebuild, parked.Warning}, parked.Notes...) {
		if note != "" {
			a.out.Say("  %s", note)
		}
	}
}
