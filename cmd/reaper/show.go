package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

func (a *app) showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "show [SESSION]",
		Short:             "Print a parked session's card",
		Long:              "Print a parked session's card, and the command that resumes it." + hereHelp,
		Args:              sessionOrHere,
		ValidArgsFunction: a.completeSession(shelvedSession),
	}
	brief := command.Flags().Bool("brief", false, "print only the preview")
	screen := command.Flags().Bool("screen", false, "print the screen that was saved, with its history")
	color := command.Flags().Bool("color", false, "use colour even into a pipe")
	secrets := command.Flags().Bool("secrets", false, "print only the resume command, secret flags included")
	asJSON := jsonFlag(command)
	command.MarkFlagsMutuallyExclusive("brief", "screen", "secrets", "json")
	command.RunE = a.despite(func(ctx context.Context, args []string) error {
		entry, err := a.Show(ctx, sessionOf(args))
		a.out.Color = a.out.Color || *color
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.out, entry)
		case *secrets:
			whole, err := a.WholeCommand(ctx, entry.ID)
			if err == nil {
				fmt.Fprintln(a.out, plain.Command(whole))
			}
			return err
		case *screen:
			text, err := a.Screen(entry.ID)
			if err == nil {
				fmt.Fprintln(a.out, strings.TrimRight(text, " \n"))
			}
			return err
		case *brief:
			a.printMarkdown(entry.Card.Brief() + aftermath(entry.Parked))
		default:
			a.printEntry(entry)
		}
		return nil
	})
	return command
}

func (a *app) printEntry(entry reaper.Entry) {
	a.printMarkdown(entry.Card.Markdown() + aftermath(entry.Parked))
	since := ""
	if entry.State != shelf.Parked {
		since = "; now " + string(entry.State)
	}
	a.out.Say("\nA %s session, parked %s ago (%s)%s.",
		strings.TrimSpace(entry.Agent+" "+entry.Version), units.Age(time.Since(entry.ParkedAt)), entry.Trigger, since)
	fmt.Fprintln(a.out, plain.Command(entry.Resume))
}

// aftermath is the section of a card that tells what its park did, or "".
func aftermath(parked reaper.Parked) string {
	notes := parked.Aftermath()
	if len(notes) == 0 {
		return ""
	}
	return "\n## When parked\n- " + strings.Join(notes, "\n- ") + "\n"
}

func (a *app) printMarkdown(markdown string) {
	for line := range strings.SplitSeq(strings.TrimSpace(plain.Text(markdown)), "\n") {
		if strings.HasPrefix(line, "#") {
			fmt.Fprintln(a.out, a.out.Paint(display.Bold, line))
		} else {
			a.out.Say("%s", line)
		}
	}
}
