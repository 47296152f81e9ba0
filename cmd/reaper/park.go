package main

import (
	"context"
	"fmt"
	"io"
	"os"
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
		Args:              sessionArg,
		ValidArgsFunction: a.completeSession(anySession),
	}
	flags := command.Flags()
	flags.BoolVar(&options.Force, "force", false, "park even if background or scheduled work ends")
	flags.BoolVar(&options.NoClean, "no-clean", false, "keep node_modules, target and the like")
	flags.BoolVar(&options.NoClose, "no-close", false, "keep the pane, with the resume command typed")
	flags.BoolVar(&options.NoPR, "no-pr", false, "do not ask gh for the pull request")
	noSummary := flags.Bool("no-summary", false, "do not have a model write the card")
	summaryFile := flags.String("summary-file", "", "take the card from a Markdown `FILE`, or - for stdin")
	dryRun := flags.Bool("dry-run", false, "list what would go, and do nothing")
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
		case *dryRun:
			options.From = os.Getpid()
			return a.planShelve(ctx, strings.Join(args, ""), options)
		case options.From == 0:
			return a.handOff(ctx)
		}
		return a.takeOver(ctx, func(ctx context.Context) error { return shelve(ctx, strings.Join(args, "")) })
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

func (a *app) planShelve(ctx context.Context, query string, options reaper.ShelveOptions) error {
	plan, err := a.PlanShelve(ctx, query, options)
	if plan.Name == "" {
		return err
	}
	a.warn(err)
	a.out.Say("Parking %s would:", plan.Name)
	if plan.Memory > 0 {
		a.out.Say("  stop its agent, which frees %s of memory", units.Size(plan.Memory))
	}
	for _, skip := range plan.Ends {
		a.out.Say("  end this work: %s", skip.Detail)
	}
	a.out.Say("  write its card")
	if plan.Worktree != "" {
		a.out.Say("  protect %s, and leave a PARKED.md there", plan.Worktree)
	}
	for _, dir := range plan.Removed {
		a.out.Say("  remove %q (%s)", dir.Path, units.Size(dir.Bytes))
	}
	if plan.Closes != "" {
		a.out.Say("  close its pane, %s", plan.Closes)
	}
	for _, note := range plan.Notes {
		a.out.Say("Note: %s.", note)
	}
	a.out.Say("Nothing was changed.")
	return nil
}
