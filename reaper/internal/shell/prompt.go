package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

// Listening reports whether keys sent to the pane would reach s's command line,
// and not a program that it runs or a hook that it is still busy with.
func Listening(s shelf.Shell, pane tmuxctl.Pane) bool {
	process, err := proctree.Lookup(s.Process.PID)
	if err != nil || process.ID != s.Process || !process.InForeground() || pane.Dead || pane.InMode {
		return false
	}
	if device, err := proctree.Device(pane.TTY); err != nil || device != process.TTY {
		return false
	}
	switch name(process.Name) {
	case "": // it has replaced itself with another program
		return false
	case "dash", "sh": // with no line editor, the terminal's mode never changes
		return true
	}
	return editingLine(pane.TTY)
}

// Reset returns the keys that discard the command line and draw a new prompt.
func Reset(s shelf.Shell) tmuxctl.Keys {
	if name(s.Program) == "fish" {
		// fish draws no prompt for Ctrl-C on an empty line.
		return tmuxctl.CtrlC + tmuxctl.Enter
	}
	return tmuxctl.CtrlC
}

// Rows returns a screen's rows without their attributes.
func Rows(look tmuxctl.Look) []string {
	return strings.Split(strings.TrimSuffix(ansi.Strip(look.Screen), "\n"), "\n")
}

// atCursor splits the screen at the cursor: the rows up to it, and the rest of its row.
func atCursor(look tmuxctl.Look) (before []string, after string) {
	rows := Rows(look)
	if look.CursorY >= len(rows) {
		return nil, ""
	}
	row := rows[look.CursorY]
	left := ansi.Truncate(row, look.CursorX, "")
	return append(rows[:look.CursorY], left), row[len(left):]
}

var digits = regexp.MustCompile(`\d+`)

// Holds reports whether command ends at the cursor, with nothing typed after it.
// It also returns the last word before the command, by which a later look can
// tell that nothing was put in front. A clock in that word may move on.
func Holds(look tmuxctl.Look, command string) (prompt string, held bool) {
	rows, after := atCursor(look)
	// A right-hand prompt keeps its distance.
	if strings.TrimSpace(after) != "" && !strings.HasPrefix(after, "  ") {
		return "", false
	}
	// Shells wrap a long line in different ways, so spaces at a row's ends prove nothing.
	for i, row := range slices.Backward(rows) {
		row, command = strings.TrimSpace(row), strings.TrimRight(command, " ")
		if front, found := strings.CutSuffix(row, command); found {
			words := strings.Fields(strings.Join(rows[:i], " ") + " " + front)
			if len(words) == 0 {
				return "", true
			}
			return digits.ReplaceAllString(words[len(words)-1], "0"), true
		}
		var found bool
		if command, found = strings.CutSuffix(command, row); !found || row == "" && i < len(rows)-1 {
			break
		}
	}
	return "", false
}

var promptEnd = regexp.MustCompile(`[$%#>❯›»λ➜→] ?$`)

// Bare reports whether the cursor plainly stands at a prompt with nothing typed.
// It errs towards no: not every prompt ends in a sign.
func Bare(look tmuxctl.Look) bool {
	rows, after := atCursor(look)
	return len(rows) > 0 && promptEnd.MatchString(rows[len(rows)-1]) &&
		(strings.TrimSpace(after) == "" || strings.HasPrefix(after, "  "))
}
