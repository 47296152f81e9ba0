// Package picker lets the user find a parked session and say what to do with it.
//
// Every run of reaper links this package, so it must cost nothing until it is
// used. That is why it draws with x/ansi alone: importing Lip Gloss, or Bubbles,
// which imports it, runs "tmux info" before main whenever stdout is a tmux pane.
package picker

import (
	"context"
	"errors"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/reaper/reaper/pkg/card"
)

// Item is one parked session. Its text need not be safe to print.
type Item struct {
	ID          string
	ParkedAt    time.Time
	Repository  string
	Title       string
	Phase       card.Phase
	PullRequest int // its number, or 0
	Uncommitted int
	// Preview and Card give Markdown, and Screen plain text. Each is called once
	// at most, on a goroutine of its own, when it is to be shown. Any may be nil.
	Preview, Card, Screen func() (string, error)
}

// Action is what the user wants done with a session.
type Action int

// The actions.
const (
	Cancel Action = iota
	Resume
	Tab   // resume in a new window
	Fresh // start a new conversation from the card
	Drop  // the user has confirmed
)

// framesPerSecond is the most that Bubble Tea allows. The first frame waits for a tick.
const framesPerSecond = 120

// screenful is how many items are read before the picker shows.
const screenful = 50

// Pick shows count items on the terminal, in order, until the user chooses. read
// gives a range of them, and is called for all but the first few on a goroutine of
// its own. With Cancel, the item is zero.
func Pick(ctx context.Context, count int, read func(from, to int) []Item) (Item, Action, error) {
	// The sixteen colours follow the user's theme, and need no asking the terminal.
	profile := colorprofile.ANSI
	if os.Getenv("NO_COLOR") != "" {
		profile = colorprofile.Ascii
	}
	m := newModel(read(0, min(count, screenful)), time.Now())
	if count > screenful {
		m.rest = func() []Item { return read(screenful, count) }
	}
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithColorProfile(profile), tea.WithFPS(framesPerSecond)).Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return Item{}, Cancel, nil
	}
	if err != nil || m.action == Cancel {
		return Item{}, Cancel, err
	}
	return m.chosen, m.action, nil
}
