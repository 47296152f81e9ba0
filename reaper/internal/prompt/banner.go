package prompt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

const (
	// promptRows is what a command must leave of the screen: the closing rule, a
	// blank row, and a prompt of two.
	promptRows = 4

	// tmux moves what a cleared screen showed into the scrollback.
	clearScreen = "\x1b[0m\x1b[H\x1b[2J"

	bannerTop = "── last screen before reaper parked this session ──"
	bannerEnd = "Enter to resume ──"
)

var causes = map[shelf.Trigger]string{
	shelf.Pressure: "memory low",
	shelf.Schedule: "idle",
	shelf.Manual:   "on request",
	shelf.Self:     "shelved",
	shelf.Lost:     "found stopped",
	shelf.Imported: "imported",
}

func causeOf(record shelf.Record) string {
	if record.Trigger == shelf.Pressure && record.Oversized {
		return "too large"
	}
	return causes[record.Trigger]
}

// abovePrompt returns the output that moves a prompt down from the top of the
// screen, and fills the gap with the last screen and a blank row. The cursor moves
// with the prompt, so the shell is none the wiser.
func abovePrompt(look tmuxctl.Look, record shelf.Record, screen string) string {
	// The top row is already spare if all that it holds is the mark of Ctrl-C.
	erase, spare := "", 0
	if look.CursorY > 0 && shell.Blank(shell.Rows(look)[0]) {
		erase, spare = "\x1b[2K", 1
	}
	free := look.Height - 1 - look.CursorY
	if free == 0 {
		return ""
	}
	rows := lastScreen(record, screen, look.Width, free+spare-1)
	down := min(len(rows)+1-spare, free)
	output := fmt.Sprintf("\x1b7\x1b[0m\x1b[H%s\x1b[%dL%s\x1b8\x1b[%[2]dB", erase, down, strings.Join(rows, "\r\n"))
	if look.CursorX >= look.Width {
		// Only printing in the last column puts the cursor back beyond it.
		output += ansi.TruncateLeft(shell.Rows(look)[look.CursorY], look.Width-1, "")
	}
	return output
}

// lastScreen returns as much of the end of screen as fits in height, as plain text
// between two rules. The closing rule is always there.
func lastScreen(record shelf.Record, screen string, width, height int) []string {
	var rows []string
	if text := strings.TrimLeft(strings.TrimRight(plain.Text(screen), " \n"), "\n"); text != "" {
		rows = strings.Split(strings.ReplaceAll(text, "\t", " "), "\n")
	}
	if rebuild := model.RebuildNote(record); rebuild != "" {
		rows = append(rows, plain.Line(rebuild))
	}
	for _, caveat := range record.Launch.Caveats {
		rows = append(rows, strings.Split(ansi.Wrap("! "+plain.Line(caveat), width, ""), "\n")...)
	}
	if rows = rows[max(0, len(rows)-max(0, height-2)):]; len(rows) > 0 {
		rows = slices.Insert(rows, 0, bannerTop)
	}
	rows = append(rows, closingRule(record, width))
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, width, "…")
	}
	return rows
}

// closingRule says as much as fits in width.
func closingRule(record shelf.Record, width int) string {
	when := func(t time.Time) string { return t.Local().Format("Mon 15:04") }
	cause := causeOf(record)
	if record.Trigger == shelf.Manual && record.Shelving != nil {
		cause = causes[shelf.Self]
	}
	parked := fmt.Sprintf("── parked %s (%s)", when(record.ParkedAt), cause)
	full := parked + ", last active " + when(record.LastActive) + " · press " + bannerEnd
	if !record.LastActive.IsZero() && ansi.StringWidth(full) <= width {
		return full
	}
	if short := parked + " · press " + bannerEnd; ansi.StringWidth(short) <= width {
		return short
	}
	return "── parked · " + bannerEnd
}

func hasBanner(look tmuxctl.Look) bool {
	return slices.ContainsFunc(shell.Rows(look), func(row string) bool { return strings.HasPrefix(row, "── parked ") })
}
