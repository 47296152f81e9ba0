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
	case "dash": // it has no line editor, so a raw terminal is what a killed program left
		return !editingLine(pane.TTY)
	case "sh": // it may be dash or bash
		return true
	}
	return editingLine(pane.TTY)
}

// Waiting reports whether s, though it seems to be listening, waits for a command
// that it has started since the process agent: a slow prompt's, say. The terminal's
// mode gives that away in bash and zsh, but not in dash or fish.
func Waiting(s shelf.Shell, agent proctree.ID) bool {
	if !slices.Contains([]string{"dash", "sh", "fish"}, name(s.Program)) {
		return false
	}
	table, err := proctree.Snapshot()
	return err != nil || slices.ContainsFunc(table.Tree(s.Process.PID), func(p proctree.Process) bool {
		return p.Parent == s.Process.PID && p.InForeground() && p.Start > agent.Start
	})
}

// Running reports whether s has given its terminal to a command.
func Running(s shelf.Shell) bool {
	process, err := proctree.Lookup(s.Process.PID)
	return err == nil && !process.InForeground()
}

const ctrlL tmuxctl.Keys = "\f"

// Reset returns the keys that discard the command line and draw a new prompt on a
// cleared screen. Enter is never one: a line that survived Ctrl-C would be run.
func Reset(s shelf.Shell) tmuxctl.Keys {
	if name(s.Program) == "fish" {
		// fish can miss Ctrl-C while it runs a function, and draws no prompt for it on an empty line.
		return tmuxctl.CtrlC + tmuxctl.CtrlU + ctrlL
	}
	return tmuxctl.CtrlC
}

// Rows returns a screen's rows without their attributes.
func Rows(look tmuxctl.Look) []string {
	return strings.Split(strings.TrimSuffix(ansi.Strip(look.Screen), "\n"), "\n")
}

// Blank reports whether text shows nothing, apart from the mark that Ctrl-C leaves.
func Blank(text string) bool { return strings.TrimSpace(strings.ReplaceAll(text, "^C", "")) == "" }

// Prompted reports whether a shell has drawn on a screen that was cleared.
func Prompted(look tmuxctl.Look) bool { return !Blank(ansi.Strip(look.Screen)) }

// Cleared reports whether the screen is empty, with the cursor in its corner.
func Cleared(look tmuxctl.Look) bool {
	return look.CursorX == 0 && look.CursorY == 0 && !Prompted(look)
}

// upToCursor returns the screen as far as the cursor, and whether the line ends there.
func upToCursor(look tmuxctl.Look) (rows []string, atEnd bool) {
	if rows = Rows(look); look.CursorY >= len(rows) {
		return nil, false
	}
	row := rows[look.CursorY]
	left := ansi.Truncate(row, look.CursorX, "")
	// A right-hand prompt keeps its distance.
	right := row[len(left):]
	return append(rows[:look.CursorY], left), strings.TrimSpace(right) == "" || strings.HasPrefix(right, "  ")
}

var digits = regexp.MustCompile(`\d+`)

// Holds reports whether command ends at the cursor, with nothing typed after it.
// It also returns the last word before the command, by which a later look can
// tell that nothing was put in front. A clock in that word may move on.
func Holds(look tmuxctl.Look, command string) (prompt string, held bool) {
	rows, atEnd := upToCursor(look)
	if !atEnd {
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

// promptSign ends most prompts. A second one in the row may have been typed.
var promptSign = regexp.MustCompile(`[$%#>❯›»λ➜→]( |$)`)

// Bare reports whether the cursor plainly stands at a prompt with nothing typed,
// or on a screen that has been cleared for one. It errs towards no: not every
// prompt ends in a sign.
func Bare(look tmuxctl.Look) bool {
	rows, atEnd := upToCursor(look)
	if !atEnd {
		return false
	}
	row := rows[len(rows)-1]
	sign := promptSign.FindStringIndex(row)
	return Cleared(look) || sign != nil && sign[1] == len(row)
}
