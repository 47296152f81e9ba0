// Picture draws the real picker, running in real tmux on made-up sessions, as an SVG file.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/worktree"
)

const columns, rows = 92, 24

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: picture FILE")
		os.Exit(2)
	}
	var screen string
	err := lab.Run(func(t lab.T) { screen = capture(lab.New(t)) })
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(draw(screen)), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

// capture returns the picker's screen, with its colours.
func capture(l *lab.Lab) string {
	const day = 24 * time.Hour
	other := func(ago time.Duration, title string, phase card.Phase, git worktree.State) {
		l.Stock(ago, card.Card{Title: title, Git: git, Preview: card.Preview{Phase: phase}})
	}
	other(3*time.Hour, "Why is the nightly build slow?", "", worktree.State{Repository: "infra"})
	l.Stock(2*day, card.Card{
		Preview: card.Preview{
			Title: "Retry failed webhooks", Phase: "build",
			Status: "Retries work end to end; the backoff has no upper limit yet",
			Next:   []string{"Cap the backoff at one hour in retry.go", "Move events to the dead-letter table after ten tries"},
		},
		Git: worktree.State{Root: "/home/dev/code/billing", Repository: "billing", Branch: "webhook-retries", Ahead: 3, Dirty: 2},
	}, worktree.Removed{Path: "node_modules", Bytes: 812 << 20})
	other(5*day, "Dark mode for the settings page", "review", worktree.State{Repository: "web", PullRequest: &worktree.PullRequest{Number: 482}})
	other(9*day, "Split the orders table by month", "design", worktree.State{Repository: "api", Dirty: 1})
	other(22*day, "Upgrade to Postgres 18", "wrap-up", worktree.State{Repository: "infra", PullRequest: &worktree.PullRequest{Number: 97}})
	other(43*day, "Compare three search engines", "research", worktree.State{Repository: "api"})

	pane := l.Shell(lab.Bash)
	pane.Resize(columns, rows)
	pane.Run("reaper parked")
	pane.WaitFor("6/6")
	pane.Keys("Down")
	pane.WaitFor("rebuild node_modules")
	return pane.Tmux("capture-pane", "-p", "-e")
}
