package codex

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

// The first row of the input box bears a marker, and its text is indented past
// that. Older versions have a blank row in place of each rule.
//
//	  1 background terminal running · /ps to view · /stop to close
//	──────────────────────────────────────────────────────────────
//	› Ask Codex to do anything
//	──────────────────────────────────────────────────────────────
//	  model · ~/code/app · title
//	  ← for agents · ? for shortcuts
const (
	indent       = 2
	promptMarker = "›"
	shellMarker  = "!"
	rule         = "──"
)

// ReadScreen implements [agent.Agent].
func (Agent) ReadScreen(s agent.Screen) agent.View {
	var view agent.View
	readPaneTitle(s.Title, &view.Skips)

	rows := grid.Parse(s.Text)
	top, end, found := findBox(rows, s)
	if !found {
		explainNoBox(rows, &view.Skips)
		return view
	}
	view.Above = top
	if top > 0 && marker(rows[top-1]) == rule {
		view.Above--
	}
	view.Input, view.AtEnd = readInput(rows[top:end], s.CursorX, s.CursorY-top)
	view.HasBox = marker(rows[top]) == promptMarker
	if !view.HasBox {
		view.Skips.Add(agent.Draft, "the input box is in shell mode")
	}
	readNotices(rows[:view.Above], &view.Skips)
	if view.Input == exitCommand && selectsOtherCommand(rows[:view.Above]) {
		view.Skips.Add(agent.Unreadable, "Enter would run another command than Codex's own %s", exitCommand)
	}
	if strings.Contains(rows[end].String(), "─│") {
		view.Skips.Add(agent.Background, "a side conversation is open beside it, and is never saved")
	}
	if showsOtherThread(strings.Split(s.Text, "\n")[end+1:]) {
		view.Skips.Add(agent.Dialog, "a subagent or a side conversation is on screen")
	}
	readFooter(rows[end+1:], s.Width, &view)
	return view
}

// wayOut matches what a dialog says of the key that closes it, and a search field.
var wayOut = regexp.MustCompile(`\besc (?:to )?(?:back|go back|cancel|close|dismiss)|enter to (?:confirm|continue)|reverse-i-search:`)

// explainNoBox tells a dialog, which the user can close, from a screen that reaper cannot read.
func explainNoBox(rows []grid.Row, skips *agent.Skips) {
	rows = slices.DeleteFunc(slices.Clone(rows), isBlank)
	switch bottom := words(rows[max(len(rows)-3, 0):]); {
	case wayOut.MatchString(bottom):
		skips.Add(agent.Dialog, "a question, a picker or another view is open")
	case strings.Contains(words(rows), "│› Ask a follow-up"):
		skips.Add(agent.Dialog, "a side conversation is on screen")
	default:
		skips.Add(agent.Unreadable, "its screen shows neither an input box nor a dialog that reaper knows")
	}
}

// selectsOtherCommand reads the list of commands above the box. Enter runs the
// one that is highlighted, whatever the user has bound that key to.
func selectsOtherCommand(above []grid.Row) bool {
	for _, row := range slices.Backward(above) {
		if marker(row) == promptMarker {
			selected := strings.TrimSuffix(words([]grid.Row{row[1:]}), "…")
			builtIn := exitCommand + " exit Codex"
			return row[0].Reverse && strings.HasPrefix(selected, "/") && !strings.HasPrefix(builtIn, selected)
		}
	}
	return false
}

// readPaneTitle reads the only sign that a screen gives of a streaming reply:
// a spinner, drawn in Braille.
func readPaneTitle(title string, skips *agent.Skips) {
	if strings.ContainsFunc(title, func(r rune) bool { return r > '\u2800' && r <= '\u28ff' }) {
		skips.Add(agent.Busy, "a turn is running")
	}
	if strings.Contains(title, "] Action Required") {
		skips.Add(agent.Dialog, "it is waiting for an approval")
	}
}

// findBox returns the rows of the box that the cursor is in. Pickers use the
// same marker, but hide the cursor; a search field puts it in the footer.
func findBox(rows []grid.Row, s agent.Screen) (top, end int, found bool) {
	if !s.CursorVisible || s.CursorX < indent || s.CursorY < 0 || s.CursorY >= len(rows) {
		return 0, 0, false
	}
	top = s.CursorY
	for top > 0 && marker(rows[top]) == "" {
		top--
	}
	if m := marker(rows[top]); m != promptMarker && m != shellMarker || rows[top][0].Dim || rows[top][0].Reverse {
		return 0, 0, false
	}
	if top > 0 && marker(rows[top-1]) == rule {
		end = top + 1 + slices.IndexFunc(rows[top+1:], func(row grid.Row) bool { return marker(row) != "" })
		return top, end, s.CursorY < end && marker(rows[end]) == rule
	}
	// Without rules, the footer is the last run of rows, below a blank one.
	end = len(rows) - 1
	for end > top && isBlank(rows[end]) {
		end--
	}
	for end > top && !isBlank(rows[end]) {
		end--
	}
	return top, end, s.CursorY < end
}

func readInput(box []grid.Row, x, y int) (input string, atEnd bool) {
	lines := make([]string, len(box))
	for i, row := range box {
		_, text := row.TrimRight().Cut(indent)
		isHint := len(text) > 0 && !slices.ContainsFunc(text, func(c grid.Cell) bool { return !c.Dim && !c.Blank() })
		if isHint && len(box) == 1 && x == indent {
			return "", true
		}
		lines[i] = text.String()
		if beyond := x - indent - text.Width(); i == y && beyond >= 0 {
			lines[i] += strings.Repeat(" ", beyond)
			atEnd = i == len(box)-1
		}
	}
	input = strings.Join(lines, "\n")
	if input == "" && marker(box[0]) == promptMarker {
		return " ", false // Only spaces take the hint away and show nothing.
	}
	return input, atEnd
}

var terminals = regexp.MustCompile(`\d+ background terminals? running`)

// readNotices reads the last run of rows above the box, where Codex puts what is
// under way. With nothing there, it is the line that ends the last turn.
func readNotices(above []grid.Row, skips *agent.Skips) {
	end := len(above)
	for end > 0 && isBlank(above[end-1]) {
		end--
	}
	start := end
	for start > 0 && !isBlank(above[start-1]) {
		start--
	}
	notices := words(above[start:end])
	if strings.Contains(notices, "to interrupt)") {
		skips.Add(agent.Busy, "a turn is running")
	}
	if strings.Contains(notices, "Queued follow-up inputs") {
		skips.Add(agent.Busy, "a message is queued")
		skips.Add(agent.Draft, "a queued message has not been sent")
	}
	if terminals.MatchString(notices) {
		skips.Add(agent.Background, "a background terminal is running")
	}
}

func marker(row grid.Row) string {
	margin, _ := row.Cut(indent)
	return margin.TrimRight().String()
}

func isBlank(row grid.Row) bool { return len(row.TrimRight()) == 0 }

// words returns the text of rows as one line, wherever it was wrapped.
func words(rows []grid.Row) string {
	var all []string
	for _, row := range rows {
		all = append(all, strings.Fields(row.String())...)
	}
	return strings.Join(all, " ")
}
