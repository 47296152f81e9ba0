package opencode

import (
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/proctree"
)

func TestCommandLines(t *testing.T) {
	for _, tc := range []struct{ line, verdict, resume, fresh string }{
		{"opencode ../app -c --fork --prompt hello", "park", "opencode -s ID", "opencode --prompt"},
		{"opencode -s OLD -m a/b --auto", "park", "opencode --auto -s ID", "opencode -m a/b --auto --prompt"},
		{"/x/opencode.exe --cors a b --port=1", "park", "/x/opencode.exe --cors a b --port=1 -s ID", "/x/opencode.exe --cors a b --port=1 --prompt"},
		{"./opencode --prompt", "park", "/real/opencode -s ID", "/real/opencode --prompt"},
		{"opencode --novel", "unknown-flag", "opencode -s ID", "opencode --prompt"},
		{"opencode --pure", "unsupported", "", ""},
		{"opencode attach http://localhost:1", "unsupported", "", ""},
	} {
		in := stage(t, "idle")
		in.Tree[0].Argv, in.Tree[0].Exe = strings.Fields(tc.line), "/real/opencode"
		s := Agent{}.Inspect(in)
		resume := strings.Join(s.Launch.Resume, " ")
		if agenttest.Verdict(s.Skips) != tc.verdict || resume != strings.Replace(tc.resume, "ID", s.ID, 1) || strings.Join(s.Launch.Fresh, " ") != tc.fresh {
			t.Errorf("%s: %v, %+v", tc.line, s.Skips, s.Launch)
		}
		if role := (Agent{}).Identify(in.Tree[0]); role != agent.Interactive {
			t.Errorf("%s is %v", tc.line, role)
		}
	}
}

func TestOnlyPathsAreReplayed(t *testing.T) {
	in := stage(t, "idle")
	in.Tree[0].Env = append(in.Tree[0].Env, "OPENCODE_CONFIG_CONTENT=secret", "OPENCODE_CONFIG=/a.json")
	if got := (Agent{}).Inspect(in).Launch.Env; !slices.Equal(got, []string{"OPENCODE_CONFIG=/a.json"}) {
		t.Errorf("env = %q", got)
	}
}

func TestStrangers(t *testing.T) {
	terminal := proctree.Process{TTY: 1}
	for _, p := range []proctree.Detail{
		{Process: terminal},
		{Argv: []string{"opencode"}},
		{Process: terminal, Argv: []string{"opencode", "--port", "1", "serve"}},
		{Process: terminal, Argv: []string{"opencode", "run", "hello"}},
		{Process: terminal, Argv: []string{"opencode", "x", "biome"}, Env: []string{"BUN_BE_BUN=1"}},
		{Process: terminal, Argv: []string{"man", "opencode"}},
	} {
		if role := (Agent{}).Identify(p); role != agent.Stranger {
			t.Errorf("%q is %v", p.Argv, role)
		}
	}
}
