package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/reaper"
	"github.com/reaper/reaper/tmuxctl"
)

func (a *app) wakeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "wake [SESSION]",
		Short: "Resume a parked session in its own pane",
		Long: `Press Enter in a parked pane, if it is the very pane that reaper parked and its
prompt holds exactly the command that reaper typed. Otherwise touch nothing.
At that very prompt, "reaper wake" is "reaper resume".` + hereHelp,
		ValidArgsFunction: a.completeSession(shelvedSession),
	}
	all := command.Flags().Bool("all", false, "wake every parked pane, one after another")
	dwell := command.Flags().Duration("if-watched", 0, "wake a pane such as %4 if it keeps the focus for `D`")
	waker := a.forceFlag(command)
	command.MarkFlagsMutuallyExclusive("all", "if-watched")
	command.Args = func(_ *cobra.Command, args []string) error {
		here := !*all && len(args) == 0 && !command.Flags().Changed("if-watched") && os.Getenv("TMUX_PANE") != ""
		if *all != (len(args) == 0) && !here || len(args) > 1 {
			return errors.New("name one session or pane, or give --all")
		}
		return nil
	}
	command.RunE = a.despite(func(ctx context.Context, args []string) error {
		tally, query := a.tally("woke"), sessionOf(args)
		switch {
		case *all:
			if err := waker().WakeAll(ctx, tally.add); err != nil {
				return err
			}
			return tally.end("No pane is parked.")
		case command.Flags().Changed("if-watched"):
			socket, _ := tmuxctl.Current(os.Getenv)
			if socket == "" {
				return usageError{errors.New("--if-watched is for tmux's hooks, and needs $TMUX")}
			}
			return a.WakeIfWatched(ctx, socket, query, *dwell)
		case query == reaper.Here && a.out.Terminal && atKeyboard():
			// This command has the prompt, so no key can be pressed there.
			force, _ := command.Flags().GetBool("force") // the flag is there
			return a.resume(ctx, query, reaper.ResumeOptions{Force: force}, false)
		}
		woken, err := waker().Wake(ctx, query)
		if errors.Is(err, reaper.ErrAwake) {
			a.out.Say("%v", err)
			return nil
		}
		if err == nil {
			tally.add(woken, nil)
		}
		return err
	})
	return command
}

// forceFlag adds --force to a command that wakes sessions, and returns the Reaper to do that with.
func (a *app) forceFlag(command *cobra.Command) func() *reaper.Reaper {
	force := command.Flags().Bool("force", false, "wake it even if memory is short, or it would differ")
	return func() *reaper.Reaper {
		if *force {
			return a.Forced()
		}
		return a.Reaper
	}
}
