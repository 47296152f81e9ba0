package opencode

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
)

func TestReadScreen(t *testing.T) {
	running := agent.Skip{Code: agent.Busy}
	for state, want := range map[string]agent.View{
		"idle":                    {HasBox: true, AtEnd: true, Above: 23},
		"idle-wide":               {HasBox: true, AtEnd: true, Above: 33},
		"home":                    {HasBox: true, AtEnd: true, Above: 14},
		"exit-typed":              {HasBox: true, AtEnd: true, Above: 23, Input: "/exit"},
		"unsent-text-cursor-home": {HasBox: true, Above: 23, Input: "half typed thought"},
		"unsent-wide":             {HasBox: true, AtEnd: true, Above: 32, Input: "one\n  two "},
		"shell-mode":              {AtEnd: true, Above: 23, Skips: agent.Skips{{Code: agent.Draft}}},
		"retrying":                {HasBox: true, AtEnd: true, Above: 22, Skips: agent.Skips{running}},
		"queued":                  {HasBox: true, AtEnd: true, Above: 23, Skips: agent.Skips{running, {Code: agent.Draft}}},
		"picker":                  {Skips: agent.Skips{{Code: agent.Dialog}}},
		"approval":                {Skips: agent.Skips{{Code: agent.Dialog}}},
		"exited":                  {Skips: agent.Skips{{Code: agent.Unreadable}}},
	} {
		byCode := cmp.Comparer(func(a, b agent.Skip) bool { return a.Code == b.Code })
		if diff := cmp.Diff(want, Agent{}.ReadScreen(captures.Screen(state)), byCode); diff != "" {
			t.Errorf("%s (-want +got):\n%s", state, diff)
		}
	}
}

func TestExitHint(t *testing.T) {
	const id = "ses_d532de753ffeKx0m1z0w43z1zl"
	text := ansi.Strip(captures.Read("exited", "screen.ansi"))
	for text, want := range map[string]string{
		text: id,
		strings.ReplaceAll(text, "d532", "0000") + text: id,
		strings.ReplaceAll(text, "Kx0m", "Kx\n0m"):      id,
		"dev$ opencode -s " + id:                        "",
	} {
		if got := (Agent{}).ExitHint(text); got != want {
			t.Errorf("ExitHint(%q) = %q, want %q", text, got, want)
		}
	}
}
