package prompt

import (
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

func TestLastScreen(t *testing.T) {
	record := shelf.Record{
		Trigger:    shelf.Pressure,
		ParkedAt:   time.Date(2026, 1, 1, 5, 9, 0, 0, time.Local),
		LastActive: time.Date(2025, 12, 31, 18, 26, 0, 0, time.Local),
	}
	const (
		top    = bannerTop + "\n"
		bottom = "── parked Thu 05:09 (memory low), last active Wed 18:26 · press Enter to resume ──"
	)
	for _, c := range []struct {
		name, screen  string
		width, height int
		want          string
	}{
		{"whole", "\n  one\n\ntwo\n \n", 100, 20, top + "  one\n\ntwo\n" + bottom},
		{"cut to its end", "one\ntwo\nthree", 100, 4, top + "two\nthree\n" + bottom},
		{"no room", "one", 100, 2, bottom},
		{"nothing saved", "", 100, 20, bottom},
		{"escapes", "a\x1b]0;title\a\x1b[2Jb", 100, 20, top + "ab\n" + bottom},
		{"narrow", "", 60, 20, "── parked Thu 05:09 (memory low) · press Enter to resume ──"},
		{"narrower", strings.Repeat("日", 20), 30, 20, "── last screen before reaper …\n" + strings.Repeat("日", 14) + "…\n── parked · Enter to resume ──"},
	} {
		if got := strings.Join(lastScreen(record, c.screen, c.width, c.height), "\n"); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestACursorBeyondTheMarginStaysThere(t *testing.T) {
	look := tmuxctl.Look{Screen: "$ abc\n", Pane: tmuxctl.Pane{Width: 5, Height: 3, CursorX: 5}}
	if got := abovePrompt(look, shelf.Record{}, ""); !strings.HasSuffix(got, "\x1b[2Bc") {
		t.Errorf("got %q", got)
	}
}

func TestTheCommandIsNeverPushedOffTheScreen(t *testing.T) {
	for _, c := range []struct {
		screen string
		height int
		want   string // the move of the cursor, which ends the output
	}{
		{"$ command\n", 6, "\x1b[5B"},
		{"^C\n$ command\n", 6, "\x1b[4B"},
		{"two\n$ command\n", 6, "\x1b[4B"},
		{"$ command\n", 2, "\x1b[1B"},
		{"two\n$ command\n", 2, ""},
	} {
		look := tmuxctl.Look{Screen: c.screen, Pane: tmuxctl.Pane{Width: 80, Height: c.height, CursorY: strings.Count(c.screen, "\n") - 1}}
		got := abovePrompt(look, shelf.Record{}, strings.Repeat("row\n", 50))
		if !strings.HasSuffix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q in %d rows: got %q", c.screen, c.height, got)
		}
	}
}
