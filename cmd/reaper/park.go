package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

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
there, remove directories that can be rebuilt, stop the agent and close its
pane.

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
	flags.IntVar(&options.From, fromFlag, 0, "")
	flags.Lookup(fromFlag).Hidden = true

	shelve := func(ctx context.Context, query string) (err error) {
		if *summaryFile != "" {
			if options.Summary, err = readText(*summaryFile, card.MaxSummaryFile); err != nil {
				return usageError{err}
			}
		}
		parked, err := a.Shelve(ctx, query, options)
		if err != nil {
			return err
		}
		a.printShelved(parked)
		if *noSummary || *summaryFile != "" {
			return nil
		}
		return a.detach("summarize", "--new", parked.ID)
	}
	command.RunE = a.with(func(ctx context.Context, args []string) error {
		switch {
		case slices.Contains(args, ""):
			return usageError{errors.New("the session's name is empty")}
		case options.From == 0:
			return a.handToOrphan(ctx)
		}
		return a.asOrphan(ctx, func(ctx context.Context) error { return shelve(ctx, strings.Join(args, "")) })
	})
	return command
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
	a.out.Say("Parked %s, which freed %s of memory.", parked.Name(), units.Size(parked.Freed))
	for _, note := range parked.Aftermath() {
		a.out.Say("  %s", note)
	}
	a.out.Say("To bring it back: reaper resume %s", shortID(parked.ID))
}
