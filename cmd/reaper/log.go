package main

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/cmd/reaper/internal/wording"
	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
)

// followEvery is how often --follow looks for new lines.
const followEvery = 250 * time.Millisecond

func (a *app) logCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "log [SESSION]",
		Short: "Show what reaper did, and why",
		Long: `Show parks, resumes, failures, paused builds and ended orphans, oldest first.
For one session, also show each change in why it was left running.` + sessionHelp,
		Example: `  reaper log --since 12h
  reaper log --follow work:2`,
		Args:              sessionArg,
		ValidArgsFunction: a.completeSession(anySession),
	}
	var since time.Time
	command.Flags().Func("since", "begin at `WHEN`: 12h, 22:00, yesterday or 2026-03-01", func(text string) (err error) {
		since, err = units.ParseSince(text, time.Now())
		a.doubt("--since", text)
		return err
	})
	follow := command.Flags().BoolP("follow", "f", false, "go on printing what happens")
	asJSON := command.Flags().Bool("json", false, "print JSON; with --follow, one event on each line")
	command.RunE = a.despite(func(ctx context.Context, args []string) error {
		events, next, err := a.Log(ctx, strings.Join(args, ""))
		if err != nil {
			return err
		}
		events = slices.DeleteFunc(events, func(e shelf.Event) bool { return e.At.Before(since) })
		show := a.printEvents
		switch {
		case *asJSON && !*follow:
			return printJSON(a.out, struct {
				Events []shelf.Event `json:"events"`
			}{append([]shelf.Event{}, events...)})
		case *asJSON:
			show = a.streamEvents
		case !*follow && !slices.ContainsFunc(events, wording.Tells):
			a.err.Say(`Nothing is logged. "reaper why" says what keeps each session running.`)
		}
		for tick := time.Tick(followEvery); ; events = next() {
			if err := show(events); err != nil || !*follow {
				return err
			}
			select {
			case <-ctx.Done():
				return nil
			case <-tick:
			}
		}
	})
	return command
}

func (a *app) printEvents(events []shelf.Event) error {
	for _, e := range events {
		if !wording.Tells(e) {
			continue
		}
		at, line := e.At.Local().Format("Jan _2 15:04:05"), wording.Event(e)
		if !a.out.Terminal { // one line each, for grep
			a.out.Say("%s  %s", at, plain.Line(line))
			continue
		}
		cells := []display.Cell{{Text: at, Style: display.Dim}, {Text: plain.Line(line), Style: eventStyle(e)}}
		a.out.Table(make([]display.Column, len(cells)), []display.Row{{Cells: cells}})
	}
	return nil
}

func eventStyle(e shelf.Event) display.Style {
	switch {
	case e.Result == shelf.ResultFailed, e.Kind == shelf.EventLost, e.Kind == shelf.EventLastResort:
		return display.Red
	case e.Kind == shelf.EventRefusal, e.Kind == shelf.EventBrake:
		return display.Yellow
	}
	return display.Normal
}

func (a *app) streamEvents(events []shelf.Event) error {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	for _, e := range events {
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	return nil
}
