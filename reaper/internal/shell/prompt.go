package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

const ctrlL tmuxctl.Keys = "\f"

// Reset returns the keys that discard the command line and draw a new prompt on a
// cleared screen. Enter is never one: a line that survived Ctrl-C would be run.
func Reset(s shelf.Shell) tmuxctl.Keys {
	if Name(s.Program) == "fish" {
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
	return append(rows[:look.CursorY], left), strings.TrimSpace(right) == "" || strings.HasPrefix(right, "  ") || suggests(look)
}

var (
	// lastStyle matches up to the first character that shows, and has the style set last before it.
	lastStyle = regexp.MustCompile(`^(?:\x1b\[([\d;]*)m| )*`)
	greyStyle = regexp.MustCompile(`^(?:2|90|38;5;(?:8|59|102|23[2-9]|24\d))$`)
)

// suggests reports whether the text after the cursor is grey, as fish and
// zsh-autosuggestions draw the rest of an earlier line. Enter leaves that out.
func suggests(look tmuxctl.Look) bool {
	row := strings.Split(look.Screen, "\n")[look.CursorY]
	style := lastStyle.FindStringSubmatch(ansi.TruncateLeft(row, look.CursorX, ""))[1]
	if rgb, is := strings.CutPrefix(style, "38;2;"); is {
		return len(slices.Compact(strings.Split(rgb, ";"))) == 1
	}
	return greyStyle.MatchString(style)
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
