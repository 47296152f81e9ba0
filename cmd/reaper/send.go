package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/reaper"
)

func (a *app) sendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "send SESSION [TEXT...]",
		Short: "Deliver a message to a session, waking it if it is parked",
		Long: `Deliver a message, given as TEXT or on standard input, to a live or parked
session. It waits for an empty input box, never answers a dialog or adds to a
draft, and confirms that the message arrived. If it fails, the text is kept.` + sessionHelp,
		Example: `  reaper send api-server 'CI is green; please merge'
  git log -3 | reaper send api-server`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeSession(anySession),
	}
	timeout := time.Minute
	command.Flags().Func("timeout", "wait `D` for the input box to be free (default 60s)", func(text string) (err error) {
		timeout, err = units.ParseDuration(text)
		return err
	})
	waker := a.forceFlag(command)
	command.RunE = a.despite(func(ctx context.Context, args []string) (err error) {
		text := strings.Join(args[1:], " ")
		if len(args) == 1 || text == "-" {
			// Far more than is sent, so that a message that is too long is still kept.
			if text, err = readText("-", 256*reaper.MaxMessage); err != nil {
				return err
			}
		}
		if err := waker().Send(ctx, args[0], text, timeout); err != nil {
			return err
		}
		a.out.Say("Delivered.")
		return nil
	})
	return command
}
