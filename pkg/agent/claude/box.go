package claude

import (
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

const (
	ruleCell = "─"
	// Only the true input box has a no-break space after its sign. Past prompts,
	// menus and the agents list have a plain one.
	promptSign = "❯\u00a0"
	shellSign  = "!\u00a0"
	margin     = 2
)

// box is the input box: a rule, a row that begins with a sign, any further rows
// indented as far, and another rule.
type box struct {
	top, bottom      int // the rules' rows on the screen
	rows             []grid.Row
	cursorX, cursorY int // the column on the screen, and the index in rows
}

// findBox works outwards from the cursor, which sits at the insertion point even
// while hidden. A search from the bottom could take a status line for the box.
func findBox(rows []grid.Row, s agent.Screen) (box, bool) {
	first, bottom := s.CursorY, s.CursorY+1
	for first > 0 && indented(rows[first]) {
		first--
	}
	for bottom < len(rows) && indented(rows[bottom]) {
		bottom++
	}
	if bottom == len(rows) || s.CursorX < margin || s.CursorX > s.Width {
		return box{}, false
	}
	b := box{top: max(first-1, 0), bottom: bottom, rows: rows[first:bottom], cursorX: s.CursorX, cursorY: s.CursorY - first}
	signed := b.shellMode() || strings.HasPrefix(rows[first].String(), promptSign)
	// The top rule may hold the session's name, and a menu may push it off a short screen.
	ruled := (first == 0 || strings.HasSuffix(rows[b.top].TrimRight().String(), ruleCell)) &&
		len(rows[bottom]) == s.Width && strings.Trim(rows[bottom].String(), ruleCell) == ""
	return b, signed && ruled
}

func indented(row grid.Row) bool {
	left, _ := row.Cut(margin)
	return len(left.TrimRight()) == 0
}

func (b box) shellMode() bool { return strings.HasPrefix(b.rows[0].String(), shellSign) }

// input returns the text in the box, and whether the cursor is at its end.
func (b box) input() (text string, atEnd bool) {
	lines := make([]string, len(b.rows))
	for y, row := range b.rows {
		_, row = row.Cut(margin)
		if y != b.cursorY {
			lines[y] = row.TrimRight().String()
			continue
		}
		left, right := row.Cut(b.cursorX - margin)
		if right = right.TrimRight(); isHint(right) {
			right = nil
		}
		// tmux leaves out trailing spaces, so only the cursor shows typed ones.
		spaces := strings.Repeat(" ", max(0, b.cursorX-margin-left.Width()))
		lines[y], atEnd = left.String()+spaces+right.String(), len(right) == 0 && y == len(b.rows)-1
	}
	return strings.Join(lines, "\n"), atEnd
}

// isHint reports whether the cells from the cursor on are a suggestion: dim,
// but for spaces and the drawn cursor. One lone character is thus never a hint.
func isHint(cells grid.Row) bool {
	dim := false
	for i, cell := range cells {
		drawnCursor := i == 0 && cell.Reverse
		if !cell.Dim && !cell.Blank() && !drawnCursor {
			return false
		}
		dim = dim || cell.Dim && !cell.Blank()
	}
	return dim
}
