package claude

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

func (s *session) write(name, text string) { agenttest.Write(s.tb, filepath.Join(s.home, name), text) }

func TestExitThatIsNotTheBuiltInOne(t *testing.T) {
	const keys = ".claude/keybindings.json"
	bound := func(context, bindings string) string {
		return `{"bindings":[{"context":"` + context + `","bindings":{` + bindings + `}}]}`
	}
	for _, test := range []struct {
		file, text, args string
		signal           bool
	}{
		{".claude/commands/exit.md", "", "", true},
		{".claude/commands/Exit.md", "", "", true},
		{".claude/skills/exit/SKILL.md", "", "", true},
		{"code/app/.claude/commands/exit.md", "", "", true},
		{"code/.claude/skills/exit/SKILL.md", "", "", true},
		{"code/lib/.claude/skills/exit/SKILL.md", "", "--add-dir ../lib", true},
		{"code/app/.git", "gitdir: ../main/.git/worktrees/app\n", "", true},
		{"managed/.claude/commands/exit.md", "", "", true},
		{"x", "", "--disable-slash-commands", true},
		{"code/lib/.claude/skills/exit/SKILL.md", "", "", false},
		{".claude/commands/git/exit.md", "", "", false},
		{".claude/commands/exit-plan.md", "", "", false},
		{".claude/plugins/cache/p/commands/exit.md", "", "", false},

		{keys, bound("Chat", `"enter":"chat:newline"`), "", true},
		{keys, bound("Chat", `"Enter":null`), "", true},
		{keys, bound("Chat", `"enter enter":"chat:submit"`), "", true},
		{keys, bound("Autocomplete", `"return":"autocomplete:accept"`), "", true},
		{keys, bound("Global", `"control+u":"app:redraw"`), "", true},
		{keys, bound("Chat", `"ctrl+e":"chat:externalEditor"`), "", true},
		{keys, bound("Select", `"escape":"select:accept"`), "", true},
		{keys, `{"bindings":`, "", true},
		{keys, "\ufeff" + bound("Chat", `"enter":"chat:submit","ctrl+x enter":"chat:queueSubmit","ctrl+s":null`) + "\r\n", "", false},
		{keys, bound("Transcript", `"ctrl+u":"scroll:halfPageUp"`), "", false},
	} {
		s := newSession(t, filler(0, 0))
		usual := managedDirs
		managedDirs = []string{filepath.Join(s.home, "managed")}
		s.write("code/main/.claude/commands/exit.md", "")
		s.write(test.file, test.text)
		s.input.Tree[0].Argv = strings.Fields("claude " + test.args)
		if got := s.look(0); got.ExitBySignal != test.signal || len(got.Skips) > 0 {
			t.Errorf("%+v: by signal is %t, with %v", test, got.ExitBySignal, got.Skips)
		}
		managedDirs = usual
	}
}

func TestNoSignalWhereWorkMayBeHidden(t *testing.T) {
	listed := line(0, `"attachment":{"type":"skill_listing","names":["exit"]},"type":"attachment"`)
	for entries, want := range map[string]string{
		"":                       "park",
		called(0, "Novel", "{}"): "unsupported",
		said(0, "<command-name>/clear</command-name>"): "unsupported",
	} {
		if got := newSession(t, listed+entries+filler(0, 0)).look(0); !got.ExitBySignal || agenttest.Verdict(got.Skips) != want {
			t.Errorf("after %q: by signal is %t, with %v; want %s", entries, got.ExitBySignal, got.Skips, want)
		}
	}
}

func TestMenuShowsWhichExitWouldRun(t *testing.T) {
	for name, other := range map[string]bool{
		"exit-typed": false, "fullscreen-exit-typed": false, "2.1.358/exit-typed": false,
		"2.1.358/exit-shadowed": true, "2.1.358/fullscreen-exit-shadowed": true,
	} {
		if skips := load(t, name).view().Skips; skips.Has(agent.Unsupported) != other || !other && len(skips) > 0 {
			t.Errorf("%s: got %v", name, skips)
		}
	}
}
