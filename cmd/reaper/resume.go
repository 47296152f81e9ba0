package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/reaper"
)

func (a *app) resumeCommand() *cobra.Command {
	var options reaper.ResumeOptions
	command := &cobra.Command{
		Use:   "resume SESSION",
		Short: "Resume a parked session in this terminal, or in a new window",
		Long: `Resume a parked session in this terminal, with its own directory and flags.
In the pane where it was parked, pressing Enter does the same.` + sessionHelp,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSession,
	}
	command.Flags().BoolVar(&options.Fresh, "fresh", false, "start a new conversation from the session's card")
	command.Flags().BoolVar(&options.Force, "force", false, "resume even if memory is short")
	tab := command.Flags().Bool("tab", false, "open a new tmux window or iTerm2 tab for it")
	command.RunE = a.despite(func(ctx context.Context, args []string) error { return a.resume(ctx, args[0], options, *tab) })
	return command
}

func (a *app) resume(ctx context.Context, query string, options reaper.ResumeOptions, tab bool) error {
	var fresh []string
	if options.Fresh {
		fresh = []string{"--fresh"}
	}
	if tab {
		// The gate has been passed by the time that this runs.
		command, err := a.self(append([]string{"resume", "--force"}, fresh...)...)
		if err != nil {
			return err
		}
		parked, err := a.ResumeInTab(ctx, query, options, command)
		if err == nil {
			a.out.Say("Resuming %s in a new window.", parked.Name())
		}
		return err
	}

	parked, command, err := a.Resume(ctx, query, options)
	if err != nil {
		return err
	}
	if parked.Rebuild != "" {
		a.err.Say("%s", parked.Rebuild)
	}
	if err := os.Chdir(parked.Dir); err != nil {
		return err
	}
	if err := a.detach(append([]string{"settle", parked.ID}, fresh...)...); err != nil {
		return err
	}
	command.Env = append([]string{"PWD=" + parked.Dir}, command.Env...)
	return fmt.Errorf("%s is still parked: %w", parked.Name(), become(command))
}

// settleCommand watches a resume from the background, since the reaper that began
// it has become the agent.
func (a *app) settleCommand() *cobra.Command {
	command := &cobra.Command{Use: "settle ID", Hidden: true, Args: cobra.ExactArgs(1)}
	fresh := command.Flags().Bool("fresh", false, "")
	command.RunE = a.despite(func(ctx context.Context, args []string) error { return a.Settle(ctx, args[0], *fresh) })
	return command
}
