package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/cmd/reaper/internal/wording"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

func (a *app) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why [SESSION]",
		Short: "Explain why a session is left running, or why it was parked",
		Long: `Give every reason that keeps a session running, what you can do about each, and
when it will be parked if nothing changes. For a parked session, say what
parked it. With no SESSION, explain the one in this pane or, if there is none,
all that are running.` + sessionHelp,
		Args:              sessionArg,
		ValidArgsFunction: a.completeSession(anySession),
	}
	all := command.Flags().Bool("all", false, "explain every running session, the largest first")
	asJSON := jsonFlag(command)
	command.RunE = a.despite(func(ctx context.Context, args []string) error {
		query := sessionOf(args)
		if *all && len(args) > 0 {
			return usageError{errors.New("name a session or give --all, not both")}
		} else if *all {
			query = ""
		}
		explanations, err := a.Why(ctx, query)
		// A script must know which shape to expect.
		if errors.Is(err, reaper.ErrNotHere) && len(args) == 0 && !*asJSON {
			explanations, err = a.Why(ctx, "")
		}
		switch {
		case err != nil:
			return err
		case *asJSON && *all:
			return printJSON(a.out, struct {
				Sessions []reaper.Explanation `json:"sessions"`
			}{explanations})
		case *asJSON:
			return printJSON(a.out, explanations[0])
		case len(explanations) == 0:
			a.out.Say("%s", a.noSessions())
		}
		for i, e := range explanations {
			if i > 0 {
				fmt.Fprintln(a.out)
			}
			if len(explanations) > 1 && len(e.Reasons) > 1 { // the outlook says as much
				e.Reasons = slices.DeleteFunc(e.Reasons, func(r reaper.Reason) bool { return r.Code == agent.Active })
			}
			a.printExplanation(e)
		}
		return nil
	})
	return command
}

func (a *app) printExplanation(e reaper.Explanation) {
	fmt.Fprintln(a.out, a.out.Paint(display.Bold, ansi.Truncate(e.Title, a.out.Width, "…")))
	if e.Parked != nil {
		a.printWhyParked(reaper.Parked(*e.Parked), e.LastAttempt)
		return
	}
	a.out.Say("  Running in %s (%s, pid %d), with %s; idle for %s.",
		cmp.Or(e.Target, "no pane"), e.Agent, e.PID, units.Size(e.Memory), units.Age(time.Since(e.IdleSince)))
	rows := make([]display.Row, len(e.Reasons))
	for i, r := range e.Reasons {
		if !r.Since.IsZero() {
			r.Detail += " (since " + moment(r.Since) + ")"
		}
		rows[i].Cells = []display.Cell{{}, {Text: string(r.Code), Style: display.Yellow}, {Text: r.Detail + "\nto do: " + r.Remedy}}
	}
	a.out.Table(make([]display.Column, 3), rows)
	if len(rows) == 0 {
		a.out.Say("  Nothing holds it.")
	}
	if last := e.LastAttempt; last != nil {
		a.out.Say("  At %s reaper %s.", moment(last.At), wording.Event(*last))
	}
	a.out.Say("  %s", e.Outlook)
}

func (a *app) printWhyParked(p reaper.Parked, park *shelf.Event) {
	if park == nil { // the log has moved on
		park = &shelf.Event{Trigger: p.Trigger}
	}
	if p.State == shelf.Parking {
		a.out.Say("  An attempt to park it began at %s, and is still open. The next survey finishes or undoes it.", moment(p.ParkedAt))
		return
	}
	a.out.Say("  Parked at %s, %s ago: %s. That freed %s.", moment(p.ParkedAt), units.Age(time.Since(p.ParkedAt)), wording.Cause(*park), units.Size(p.Freed))
	for _, note := range p.Aftermath() {
		a.out.Say("  Note: %s.", note)
	}
	resume := "reaper resume " + shortID(p.ID)
	switch {
	case p.State == shelf.Parked && p.Target != "":
		a.out.Say("  To bring it back, press Enter in %s, or run: %s", p.Target, resume)
	case p.State == shelf.Resumed:
		a.out.Say("  It was resumed since, and is no longer running. To open it again: %s", resume)
	case p.State == shelf.Dropped:
		a.out.Say("  It was dropped since. For a while yet, this brings it back: %s", resume)
	default:
		a.out.Say("  It has no pane now. To bring it back: %s", resume)
	}
}

// moment gives a time as briefly as leaves no doubt.
func moment(at time.Time) string {
	if at.Local().Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return at.Local().Format("15:04")
	}
	return at.Local().Format("15:04 on Jan 2")
}
