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
		Use:   "send [SESSION [TEXT...]]",
		Short: "Deliver a message to a session, waking it if it is parked",
		Long: `Deliver a message, given as TEXT or on standard input, to a live or parked
session. It waits for an empty input box, never answers a dialog or adds to a
draft, and confirms that the message arrived. If it fails, the text is kept.` + hereHelp,
		Example: `  reaper send api-server 'CI is green; please merge'
  git log -3 | reaper send api-server`,
		Args: func(command *cobra.Command, args []string) error {
			return sessionOrHere(command, args[:min(len(args), 1)])
		},
		ValidArgsFunction: a.completeSession(anySession),
	}
	timeout := time.Minute
	command.Flags().Func("timeout", "wait `D` for the input box to be free (default 60s)", func(text string) (err error) {
		timeout, err = units.ParseDuration(text)
		a.doubt("--timeout", text)
		return err
	})
	waker := a.forceFlag(command)
	command.RunE = a.despite(func(ctx context.Context, args []string) (err error) {
		text := strings.Join(args[min(len(args), 1):], " ")
		if len(args) <= 1 || text == "-" {
			if atKeyboard() {
				a.err.Say("Type the message for %q, and end it with Ctrl-D.", sessionOf(args))
			}
			// Far more than is sent, so that a message that is too long is still kept.
			if text, err = readText("-", 256*reaper.MaxMessage); err != nil {
				return err
			}
		}
		if err := waker().Send(ctx, sessionOf(args), text, timeout); err != nil {
			return err
		}
		a.out.Say("Delivered.")
		return nil
	})
	return command
}
