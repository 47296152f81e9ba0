package opencode

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

// The input box has a bar on its left and an edge below. In a wide pane a
// sidebar shares its rows, so the edge also says where they end.
//
//	┃
//	┃  text
//	┃
//	┃  Build · model
//	╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀
//	 footer
const (
	bar, corner, edge = "┃", "╹", "▀"
	// inset is the number of columns from the bar to the text.
	inset = 3
	// margin is the number of blank columns on each side of the box.
	margin = 2
	// homeHint fills the empty box until there is a session. It is not drawn dim.
	homeHint = `Ask anything… "`
)

// box is where the input box lies. label is the first row that names the agent and
// the model, which a narrow pane wraps, and bottom is the row of its edge.
type box struct {
	top, label, bottom, left, right int
}

// ReadScreen implements [agent.Agent].
func (Agent) ReadScreen(s agent.Screen) agent.View {
	var view agent.View
	rows := grid.Parse(s.Text)
	b, found := findBox(rows)
	first, last := b.top+1, b.label-2
	if !found || !s.CursorVisible || s.CursorY < first || s.CursorY > last || s.CursorX < b.left+inset || s.CursorX >= b.right {
		explainNoBox(rows, &view.Skips)
		return view
	}
	view.Above = b.top

	var lines []string
	for y := first; y <= last; y++ {
		text := b.text(rows[y])
		line := text.String()
		if beyond := s.CursorX - b.left - inset - text.Width(); y == s.CursorY && beyond >= 0 {
			line += strings.Repeat(" ", beyond)
			view.AtEnd = y == last
		}
		lines = append(lines, line)
	}
	view.Input = strings.Join(lines, "\n")
	if s.Title == "OpenCode" && s.CursorX == b.left+inset && len(lines) == 1 && strings.HasPrefix(view.Input, homeHint) {
		view.Input, view.AtEnd = "", true
	}

	view.HasBox = b.text(rows[b.label]).String() != "Shell"
	if !view.HasBox {
		view.Skips.Add(agent.Draft, "the input box is in shell mode")
	}
	if mentions(rows[b.bottom+1:], "esc interrupt", "again to interrupt", "retrying in") {
		view.Skips.Add(agent.Busy, "a turn is running")
		if mentions(rows[:b.top], "┃ QUEUED") {
			view.Skips.Add(agent.Draft, "a queued message has not been answered")
		}
	}
	if len(view.Skips) == 0 {
		b.readFooter(rows[b.bottom+1:], s.Width, &view)
	}
	return view
}

// dialogKeys matches what a dialog, or a subagent's session, says of its keys.
var dialogKeys = regexp.MustCompile(`\besc\b|enter confirm|Parent \S+ +Prev`)

// explainNoBox tells a dialog, which the user can close, from a screen that reaper cannot read.
func explainNoBox(rows []grid.Row, skips *agent.Skips) {
	if slices.ContainsFunc(rows, func(row grid.Row) bool { return dialogKeys.MatchString(row.String()) }) {
		skips.Add(agent.Dialog, "a question, a picker or another view is open")
	} else {
		skips.Add(agent.Unreadable, "its screen shows neither an input box nor a dialog that reaper knows")
	}
}

// findBox looks upwards from the lowest edge on the screen.
func findBox(rows []grid.Row) (box, bool) {
	for y, row := range slices.Backward(rows) {
		before, rest, found := strings.Cut(row.String(), corner+edge)
		if !found || strings.Trim(before, " ") != "" {
			continue
		}
		edges := (len(rest) - len(strings.TrimLeft(rest, edge))) / len(edge)
		b := box{top: y, bottom: y, left: len(before), right: len(before) + 2 + edges}
		// The list of completions sits on the box, and has a bar on both sides.
		for b.top > 0 && at(rows[b.top-1], b.left) == bar && at(rows[b.top-1], b.right-1) != bar {
			b.top--
		}
		for b.label = y - 1; b.label > b.top && len(b.text(rows[b.label-1])) > 0; {
			b.label--
		}
		return b, b.label-b.top >= 3 && len(b.text(rows[b.top])) == 0
	}
	return box{}, false
}

// text returns the part of row that lies in the box.
func (b box) text(row grid.Row) grid.Row {
	row, _ = row.Cut(b.right)
	_, row = row.Cut(b.left + inset)
	return row.TrimRight()
}

func at(row grid.Row, column int) string {
	if _, rest := row.Cut(column); len(rest) > 0 {
		return rest[0].Text
	}
	return ""
}

// mentions reports whether any row holds any phrase, however it is spaced.
func mentions(rows []grid.Row, phrases ...string) bool {
	return slices.ContainsFunc(rows, func(row grid.Row) bool {
		text := strings.Join(strings.Fields(row.String()), " ")
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	})
}
