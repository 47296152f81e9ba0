package codex

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

func TestReadScreen(t *testing.T) {
	for _, tc := range []struct {
		state, input  string
		hasBox, atEnd bool
		above         int
		skip          string
	}{
		{"idle", "", true, true, 26, "park"},
		{"exit-typed", "/quit", true, true, 27, "park"},
		{"unsent-text", "half typed thought", true, true, 26, "park"},
		{"unsent-text-cursor-home", "half typed thought", true, false, 26, "park"},
		{"unsent-multiline", "one\n\n  two ", true, true, 24, "park"},
		{"unsent-spaces", " ", true, false, 26, "park"},
		{"shell-mode", "", false, true, 26, "draft"},
		{"busy", "", true, true, 26, "busy"},
		{"goal-active", "", true, true, 26, "busy"},
		{"background-terminal", "", true, true, 26, "background"},
		{"picker", "", false, false, 0, "dialog"},
		{"exited-embedded", "", false, false, 0, "unreadable"},
		{"0.177/idle", "", true, true, 25, "park"},
		{"0.177/unsent-multiline", "one\n\n───", true, true, 23, "park"},
	} {
		v := Agent{}.ReadScreen(captures.Screen(tc.state))
		if v.Input != tc.input || v.HasBox != tc.hasBox || v.AtEnd != tc.atEnd || v.Above != tc.above || agenttest.Verdict(v.Skips) != tc.skip {
			t.Errorf("got %+v\nwant %+v", v, tc)
		}
	}
}

func TestExitHint(t *testing.T) {
	const daemon, embedded = "01a2acd5-a2ca-7351-9bf8-69bde116aae4", "01a2acdd-718d-7140-b95e-91c7c4d5b7e4"
	first, second := captures.Read("exited-daemon", "screen.ansi"), captures.Read("exited-embedded", "screen.ansi")
	for text, want := range map[string]string{
		ansi.Strip(first):          daemon,
		ansi.Strip(first + second): embedded,
		strings.ReplaceAll(ansi.Strip(second), "7140-", "71\n40-"): embedded,
		"dev$ codex resume " + daemon:                              "",
	} {
		if got := (Agent{}).ExitHint(text); got != want {
			t.Errorf("ExitHint(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFooterThatCouldHideASideConversation(t *testing.T) {
	s := captures.Screen("idle")
	s.Text = strings.NewReplacer(" for shortcuts", "", " for agents", "").Replace(s.Text)
	if got := agenttest.Verdict(Agent{}.ReadScreen(s).Skips); got != "unreadable" {
		t.Errorf("verdict = %s", got)
	}
}

// Most states show in several places. Each must be enough, since any may be cut off or change.
func TestEachSignAloneIsEnough(t *testing.T) {
	var turn, queued, title, footer agent.Skips
	readNotices(grid.Parse("Working (3s • esc to interrupt)\n"), &turn)
	readNotices(grid.Parse("Queued follow-up inputs\n"), &queued)
	readPaneTitle("[ ! ] Action Required", &title)
	footerItems.Read("Side from main thread · ? for shortcuts", &footer)
	if !turn.Has(agent.Busy) || !queued.Has(agent.Busy) || !queued.Has(agent.Draft) || !title.Has(agent.Dialog) || !footer.Has(agent.Dialog) {
		t.Errorf("a turn gives %v, a queue %v, an approval %v and a side conversation %v", turn, queued, title, footer)
	}
}
