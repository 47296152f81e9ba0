package claude

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
)

func TestInput(t *testing.T) {
	for name, want := range map[string]agent.View{
		"idle":                         {AtEnd: true, Above: 12},
		"ghost-suggestion":             {AtEnd: true, Above: 24},
		"exit-typed":                   {Input: "/exit", AtEnd: true, Above: 11},
		"fullscreen-exit-typed":        {Input: "/exit", AtEnd: true, Above: 26},
		"vim-normal-after-typing-exit": {Input: "t", AtEnd: true, Above: 12},
		"unsent-whitespace":            {Input: "   ", AtEnd: true, Above: 12},
		"unsent-multiline":             {Input: "first line\n", AtEnd: true, Above: 12},
		"unsent-multiline-first-empty": {Input: "\nsecond line", Above: 12},
		"unsent-cursor-at-start":       {Input: "half a thought", Above: 12},
		"unsent-pasted":                {Input: "[Pasted text #1 +29 lines]", AtEnd: true, Above: 12},
	} {
		if got := load(t, name).view(); !got.HasBox || got.Input != want.Input || got.AtEnd != want.AtEnd || got.Above != want.Above {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func boxed(text string, x, y int) agent.Screen {
	rule := strings.Repeat(ruleCell, 20) + "\n"
	return agent.Screen{Text: rule + promptSign + text + "\n" + rule + "  ? for shortcuts\n", Width: 20, Height: 9, CursorX: x, CursorY: y}
}

func TestTypedTextIsNeverAHint(t *testing.T) {
	for want, screen := range map[string]agent.Screen{
		"x":            boxed("\x1b[7mx\x1b[0m", 2, 1),
		"a\n\n  日本 b ": boxed("a\n\n    日本 b", 11, 3),
		"/model ":      boxed("/model \x1b[7m[\x1b[0;2mname]\x1b[0m", 9, 1),
		"ab c":         boxed("\x1b[7ma\x1b[0;2mb\x1b[0m c", 2, 1),
		"dim":          boxed("\x1b[2mdim\x1b[0m", 5, 1),
	} {
		if got := (Agent{}).ReadScreen(screen); got.Input != want {
			t.Errorf("got %+v, want the input %q", got, want)
		}
	}
}

func TestExitQuestion(t *testing.T) {
	for name, want := range map[string]agent.Code{
		"exit-confirm-bg-agent": agent.Background, "exit-confirm-bg-shell": agent.Background,
		"exit-confirm-cron": agent.Scheduled, "exit-confirm-wakeup": agent.Scheduled, "exit-confirm-via-ctrl-d": agent.Scheduled,
		"exit-confirm-worktree": agent.Worktree, "2.1.358/exit-confirm-cron": agent.Scheduled,
		"permission-dialog": "", "ask-user-question": "", "model-picker": "", "exit-typed": "", "after-exit": "",
	} {
		var got agent.Code
		if question := load(t, name).view().ExitQuestion; question != nil {
			got = question.Code
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestExitHint(t *testing.T) {
	const id = "3bdee0be-ab29-466a-9484-19e49bf557f8"
	shown := ansi.Strip(captured(t, "after-exit", "screen.ansi"))
	for text, want := range map[string]string{
		shown:                          id,
		ansi.Hardwrap(shown, 17, true): id,
		"$ claude --resume " + id:      "",
		shown + "Resume this session with:\nclaude --resume \"my task\"\n$ claude --resume " + id: "",
	} {
		if got := (Agent{}).ExitHint(text); got != want {
			t.Errorf("got %q, want %q, from:\n%s", got, want, text)
		}
	}
}

func FuzzReadScreen(f *testing.F) {
	for _, name := range []string{"idle", "ghost-suggestion", "unsent-multiline", "exit-confirm-cron", "short-8"} {
		s := load(f, name).screen
		f.Add(s.Text, int16(s.Width), int16(s.CursorX), int16(s.CursorY))
	}
	f.Fuzz(func(t *testing.T, text string, width, x, y int16) {
		view := Agent{}.ReadScreen(agent.Screen{Text: text, Width: int(width), CursorX: int(x), CursorY: int(y)})
		if len(view.Objections()) == 0 && (!view.HasBox || x != margin || view.Above != int(y)-1) {
			t.Errorf("nothing objects to %+v with the cursor at %d, %d", view, x, y)
		}
	})
}

func TestMenuThatPushesTheTopRuleOffAShortScreen(t *testing.T) {
	text := "❯\u00a0/exit\n" + strings.Repeat("─", 40) + "\n  ❯ /exit           Exit the CLI\n\n\n\n\n\n"
	screen := agent.Screen{Text: text, Width: 40, Height: 8, CursorX: 7}
	if view := (Agent{}).ReadScreen(screen); view.Input != "/exit" || len(view.Skips) > 0 {
		t.Errorf("in 8 rows: %+v", view)
	}
	screen.Height = 7
	if view := (Agent{}).ReadScreen(screen); !view.Skips.Has(agent.Unreadable) {
		t.Errorf("in 7 rows: %+v", view)
	}
}
