package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/cmd/reaper/internal/picker"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/reaper"
)

func (a *app) parkedCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "parked",
		Short: "Browse the parked sessions, and pick one to resume",
		Long: `Browse the parked sessions. Type to filter. Enter resumes here, ctrl-t in a new
window, and ctrl-f afresh from the card. ctrl-x drops, and ctrl-o switches
between preview, card and last screen. Into a pipe, it prints a list.`,
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	tab := command.Flags().Bool("tab", false, "always resume in a new window, as a popup should")
	command.RunE = a.despite(func(ctx context.Context, _ []string) error {
		if *asJSON || !a.out.Terminal || !display.On(os.Stdin).Terminal {
			return a.listParked(ctx, *asJSON)
		}
		return a.pick(ctx, *tab)
	})

	list := &cobra.Command{Use: "list", Short: "List the parked sessions", Args: cobra.NoArgs}
	listAsJSON := jsonFlag(list)
	list.RunE = a.despite(func(ctx context.Context, _ []string) error { return a.listParked(ctx, *listAsJSON) })
	// These make the binary, under the name "parked", a whole tool.
	command.AddCommand(list, a.showCommand(), a.resumeCommand(), a.dropCommand(), a.summarizeCommand(), a.refreshCommand(), a.doctorCommand())
	return command
}

// entries returns what is on the shelf. A damaged record costs only a warning.
func (a *app) entries(ctx context.Context) ([]reaper.Entry, error) {
	entries, err := a.Shelf(ctx)
	if entries == nil {
		return nil, err
	}
	a.warn(err)
	return entries, nil
}

const nothingParked = `Nothing is parked. "!reaper park" in a session shelves it.`

func (a *app) listParked(ctx context.Context, asJSON bool) error {
	entries, err := a.entries(ctx)
	a.ReadCards(entries)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(a.out, struct {
			Parked []reaper.Entry `json:"parked"`
		}{entries})
	case len(entries) == 0:
		a.err.Say(nothingParked)
		return nil
	}
	rows := make([]display.Row, len(entries))
	for i, entry := range entries {
		item := a.item(ctx, entry)
		note := string(item.Phase)
		if item.PullRequest != 0 {
			note += fmt.Sprintf(" #%d", item.PullRequest)
		} else if item.Uncommitted > 0 {
			note += fmt.Sprintf(" %d uncommitted", item.Uncommitted)
		}
		rows[i].Cells = []display.Cell{
			{Text: shortID(item.ID)}, {Text: units.Age(time.Since(item.ParkedAt))}, {Text: item.Repository}, {Text: item.Title}, {Text: note},
		}
	}
	a.out.Table([]display.Column{
		{Title: "ID"}, {Title: "AGO", Right: true}, {Title: "REPOSITORY", Share: 15}, {Title: "TITLE", Share: 36}, {Title: "STANDING"},
	}, rows)
	return nil
}

func (a *app) item(ctx context.Context, entry reaper.Entry) picker.Item {
	render := func(as func(*card.Card) string) func() (string, error) {
		return func() (string, error) {
			whole, err := a.Show(ctx, entry.ID)
			return as(&whole.Card) + aftermath(whole.Parked), err
		}
	}
	item := picker.Item{
		ID: entry.ID, ParkedAt: entry.ParkedAt,
		Repository: cmp.Or(entry.Card.Git.Repository, filepath.Base(entry.Dir)),
		Title:      cmp.Or(entry.Card.Preview.Title, entry.Title, entry.Card.Heading(), entry.Name()),
		Phase:      entry.Card.Preview.Phase, Uncommitted: entry.Card.Git.Dirty,
		Preview: render((*card.Card).Brief), Card: render((*card.Card).Markdown),
		Screen: func() (string, error) { return a.Screen(entry.ID) },
	}
	if pr := entry.Card.Git.PullRequest; pr != nil {
		item.PullRequest = pr.Number
	}
	return item
}

// pick runs the picker, and again after each drop.
func (a *app) pick(ctx context.Context, tab bool) error {
	for {
		entries, err := a.entries(ctx)
		if err != nil {
			return err
		}
		if len(entries) == 0 && !tab {
			a.out.Say(nothingParked)
			return nil
		}
		item, action, err := picker.Pick(ctx, len(entries), func(from, to int) (items []picker.Item) {
			a.ReadCards(entries[from:to])
			for _, entry := range entries[from:to] {
				items = append(items, a.item(ctx, entry))
			}
			return items
		})
		switch {
		case err != nil || action == picker.Cancel:
			return err
		case action != picker.Drop:
			return a.resume(ctx, item.ID, reaper.ResumeOptions{Fresh: action == picker.Fresh}, tab || action == picker.Tab)
		}
		if _, err := a.Drop(ctx, item.ID); err != nil {
			return err
		}
	}
}
