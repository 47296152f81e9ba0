package reaper

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

const (
	// promptRows is the room left under the last screen: a blank row, a prompt of
	// up to three, and the row onto which the command may wrap.
	promptRows = 5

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

// lastScreen returns the rows to show above the prompt: as much of the end of
// screen as fits in height, as plain text, between two rules.
func lastScreen(record shelf.Record, screen string, width, height int) []string {
	when := func(t time.Time) string { return t.Local().Format("Mon 15:04") }
	parked := fmt.Sprintf("── parked %s (%s)", when(record.ParkedAt), causes[record.Trigger])
	bottom := parked + ", last active " + when(record.LastActive) + " · press " + bannerEnd
	for _, shorter := range []string{parked + " · press " + bannerEnd, "── parked · " + bannerEnd} {
		if ansi.StringWidth(bottom) > width || record.LastActive.IsZero() {
			bottom, record.LastActive = shorter, record.ParkedAt
		}
	}

	rows := []string{bottom}
	if text := strings.Trim(plain.Text(screen), "\n"); text != "" && height > 2 {
		body := strings.Split(strings.ReplaceAll(strings.TrimRight(text, " \n"), "\t", " "), "\n")
		rows = append(append([]string{bannerTop}, body[max(0, len(body)-(height-2)):]...), bottom)
	}
	if rebuild := rebuildNote(record); rebuild != "" && len(rows) > 2 {
		rows = slices.Insert(rows, len(rows)-1, plain.Line(rebuild))
	}
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, width, "…")
	}
	return rows
}

// endsWithBanner reports whether nothing but a fresh prompt can lie between the
// banner and the cursor, as when reaper was stopped just before it typed.
func endsWithBanner(look tmuxctl.Look) bool {
	rows := shell.Rows(look)
	return look.CursorX == 0 && look.CursorY > 0 && look.CursorY <= len(rows) && strings.HasSuffix(rows[look.CursorY-1], bannerEnd)
}

// eraseRow blanks a row, counted from 0, and leaves the cursor where it was.
func eraseRow(row int) string { return fmt.Sprintf("\x1b7\x1b[%d;1H\x1b[2K\x1b8", row+1) }
