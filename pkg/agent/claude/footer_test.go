package claude

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

// framed draws an empty box between rows. In each, what follows a tab is set at the right margin.
func framed(width int, above string, below ...string) agent.View {
	rule := strings.Repeat(ruleCell, width)
	draw := func(row string) string {
		left, right, aligned := strings.Cut(row, "\t")
		if aligned {
			left += strings.Repeat(" ", width-2*margin-ansi.StringWidth(left+right))
		}
		return "  " + left + right
	}
	rows := []string{draw(above), rule, promptSign, rule}
	for _, row := range below {
		rows = append(rows, draw(row))
	}
	return Agent{}.ReadScreen(agent.Screen{Text: strings.Join(rows, "\n") + "\n", Width: width, Height: 30, CursorX: margin, CursorY: 2})
}

func TestFooter(t *testing.T) {
	const plainMode, hinted, yellow = "⏸ manual mode on", "⏸ manual mode on · ? for shortcuts", "\x1b[38;5;220m"
	for _, test := range []struct {
		above         string
		below         []string
		want, unknown string
	}{
		{"", []string{hinted}, "park", ""},
		{"", []string{plainMode + " · esc to interrupt"}, "busy", ""},
		{"", []string{plainMode + " · 2 shells"}, "background", ""},
		{"", []string{plainMode + " · 1 MCP task"}, "background", ""},
		{"", []string{plainMode + " · 12 timers (/home/me/x)"}, "unreadable", "timers"},
		{"", []string{hinted + " · PR #12\t◐ medium · /effort"}, "park", ""},
		{"", []string{hinted + "\tnew task? /clear to save 112.5k tokens"}, "park", ""},
		{"", []string{hinted + "\t◐ medium · /effort · ◎ /goal active (4s)"}, "scheduled", ""},
		{"", []string{hinted + "\t◎ /orbit armed"}, "unreadable", "/orbit armed"},
		{"", []string{hinted + "\t/rc active"}, "unknown-flag", ""},
		{"", []string{hinted, "\t◎ /orbit armed"}, "unreadable", "/orbit armed"},
		{"", []string{"Retrying at noon", hinted}, "unreadable", "Retrying at noon"},
		{"", []string{hinted, "◯ general-purpose  Fix my login\t2s · ↑ 104 tokens"}, "background", ""},
		{"", []string{"-- INSERT -- ⏵⏵ bypass"}, "unreadable", cutOff},
		{"", nil, "unreadable", cutOff},

		// In fullscreen, notices are above the box.
		{"\t◎ /goal active (4s)", []string{hinted}, "scheduled", ""},
		{"\t◎ /orbit armed", []string{hinted}, "unreadable", "/orbit armed"},
		{"the last line of a reply · 2 shells", []string{hinted}, "park", ""},

		// A status line is no item, whatever it says.
		{"", []string{"main · 2 shells · esc to interrupt", "⚠ 80%   of context", plainMode}, "park", ""},
		{"", []string{plainMode + " · 3 widgets", plainMode}, "park", ""},
		{"", []string{hinted, plainMode + " · 3 widgets"}, "unreadable", "widgets"},
		{"", []string{"main\t◎ /goal active (4s)", plainMode}, "scheduled", ""},
		{"", []string{"main\t◎ /orbit armed", plainMode}, "unreadable", "/orbit armed"},
		{"", []string{yellow + "⚠ Retrying at noon\x1b[0m", "main", plainMode}, "unreadable", "Retrying at noon"},
		{"", []string{"⚠ Transcript saving is off — a marker", "main", plainMode}, "unsaved", ""},
	} {
		view := framed(90, test.above, test.below...)
		var want []agent.Unknown
		if test.unknown != "" {
			want = []agent.Unknown{{Kind: agent.UnknownFooter, Name: test.unknown}}
		}
		if agenttest.Verdict(view.Skips) != test.want || !slices.Equal(view.Unknown, want) {
			t.Errorf("%q over %q: got %v and %v, want %s and %v", test.above, test.below, view.Skips, view.Unknown, test.want, want)
		}
	}
}

// Claude Code cuts the row with an ellipsis, or drops the words that do not fit.
func TestNoWidthHidesAnItem(t *testing.T) {
	for _, mode := range []string{"⏸ manual mode on", "⏵⏵ bypass permissions on", "-- INSERT -- ⏵⏵ auto mode on"} {
		for _, item := range []string{"1 MCP task · ↓ to manage", "unheard-of thing · ← for agents"} {
			row := mode + " · " + item
			for width := 8; width < 80; width++ {
				wrapped, _, _ := strings.Cut(ansi.Wrap(row, width-2*margin, ""), "\n")
				for _, shown := range []string{wrapped, ansi.Truncate(row, width-2*margin, ellipsis)} {
					if view := framed(width, "", "a status line", shown); len(view.Skips) == 0 {
						t.Errorf("in %d columns, nothing objects to %q", width, shown)
					}
				}
			}
		}
	}
}

func TestNarrowFootersThatHideNothing(t *testing.T) {
	for width, row := range map[int]string{
		28: "⏸ manual mode on · ? fo…",
		34: "⏵⏵ bypass permissions on",
		40: "⏵⏵ bypass permissions on · ← for ag…",
		52: "⏵⏵ bypass permissions on (shift+tab to cycle) ·",
		56: "⏵⏵ bypass permissions on (shift+tab to cycle) · ← f…",
	} {
		if view := framed(width, "", row); len(view.Skips) > 0 {
			t.Errorf("%q in %d columns: got %v", row, width, view.Skips)
		}
	}
}

// Each of these states shows both in the files and on the screen, and either must be enough.
func TestFilesAndScreenEachSuffice(t *testing.T) {
	for name, want := range map[string]agent.Code{
		"usage-limit": agent.Scheduled, "usage-limit-30": agent.Scheduled, "goal-retry": agent.Scheduled, "goal-retry-30": agent.Scheduled,
		"mcp-task": agent.Background, "saving-fails": agent.Unsaved, "saving-fails-30": agent.Unsaved, "saving-fails-statusline": agent.Unsaved,
	} {
		c := load(t, fmt.Sprint("2.1.358/", name))
		if files, screen := c.inspect().Skips, c.view().Skips; !files.Has(want) || !screen.Has(want) {
			t.Errorf("%s: the files give %v and the screen %v, want %s from each", name, files, screen, want)
		}
	}
}
