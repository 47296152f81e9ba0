package codex

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/footer"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

// readFooter reads the rows below the box: the user's status line, if there is
// one, and then a row of Codex's own items.
func readFooter(rows []grid.Row, width int, view *agent.View) {
	rows = slices.DeleteFunc(slices.Clone(rows), isBlank)
	if len(rows) == 0 {
		rows = []grid.Row{nil}
	}
	last := len(rows) - 1
	own := rows[last].String()
	unknown := footerItems.Read(own, &view.Skips)
	switch {
	case view.Input != "" || len(view.Skips) > 0:
		// Text in the box takes the hints away, so the last row may be the status line.
	case !strings.Contains(own, " for shortcuts") && !strings.Contains(own, " for agents"):
		// Short of room, Codex drops these two hints first, so either vouches for the rest.
		footer.ObjectToCut(view)
	default:
		for _, row := range rows[statusLineRows(rows[:last], width):last] {
			unknown = append(unknown, footerItems.Read(row.String(), &view.Skips)...)
		}
		footer.Object(view, unknown...)
	}
}

// statusLineRows returns how many of rows are the status line. It wraps only
// where the next word does not fit.
func statusLineRows(rows []grid.Row, width int) int {
	for i := 1; i < len(rows); i++ {
		_, next := rows[i].TrimRight().Cut(indent)
		if end := slices.IndexFunc(next, grid.Cell.Blank); end >= 0 {
			next = next[:end]
		}
		if rows[i-1].TrimRight().Width()+1+next.Width() <= width-indent {
			return i
		}
	}
	return len(rows)
}

// threadLabel matches the one uncoloured item that ends the status line once
// there are several threads, and names the one on screen.
var threadLabel = regexp.MustCompile(`\x1b\[39m\s+·\s+([^\s\x1b][^\x1b]*)$`)

// showsOtherThread matters because the exit hint names the thread on screen, and
// a message would go to it. lines are the footer's, with their colours.
func showsOtherThread(lines []string) bool {
	for n := range lines {
		if m := threadLabel.FindStringSubmatch(strings.Join(lines[:n+1], " ")); m != nil {
			return !strings.HasPrefix(m[1], "Main")
		}
	}
	return false
}
