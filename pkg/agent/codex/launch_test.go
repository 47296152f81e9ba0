package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/proctree"
)

func process(line string, env ...string) proctree.Detail {
	return proctree.Detail{Process: proctree.Process{TTY: 1}, Argv: strings.Fields(line), Env: env, Dir: "/"}
}

func TestIdentify(t *testing.T) {
	for line, want := range map[string]agent.Role{
		"codex":                                agent.Interactive,
		"codex -m exec resume --last":          agent.Interactive,
		"codex -- review":                      agent.Interactive,
		"node /usr/bin/codex fork":             agent.Interactive,
		"/opt/codex-aarch64-apple-darwin":      agent.Interactive,
		"codex app-server --managed-daemon":    agent.Service,
		"codex app-server":                     agent.Stranger,
		"codex -c a=b exec hello":              agent.Stranger,
		"codex-linux-sandbox --command-cwd /x": agent.Stranger,
		"vim codex":                            agent.Stranger,
		"":                                     agent.Stranger,
	} {
		if got := (Agent{}).Identify(process(line)); got != want {
			t.Errorf("%q is %v, want %v", line, got, want)
		}
	}
}

func TestLaunch(t *testing.T) {
	bin := t.TempDir()
	agenttest.Write(t, filepath.Join(bin, "codex"), "")
	for _, tc := range []struct{ line, path, resume, fresh, verdict string }{
		{"codex --no-daemon hello", "", "codex resume --no-daemon ID", "codex --no-daemon --", "park"},
		{
			"codex -c a=b -m big -C sub --search -i x.png y.png", "",
			"codex resume --no-daemon -c a=b --search ID", "codex --no-daemon -c a=b -m big --search --", "park",
		},
		{"codex resume --no-daemon -p work OLD", "", "codex resume --no-daemon -p work ID", "codex --no-daemon -p work --", "park"},
		{"node /usr/bin/codex", bin, "codex resume --no-daemon ID", "codex --no-daemon --", "park"},
		{"/x/node_modules/y/codex", bin, "codex resume --no-daemon ID", "codex --no-daemon --", "park"},
		{"node /opt/codex.js", "", "/opt/codex.js resume --no-daemon ID", "/opt/codex.js --no-daemon --", "park"},
		{"./codex", bin, "/codex resume --no-daemon ID", "/codex --no-daemon --", "park"},
		{"codex --novel=secret", "", "codex resume --no-daemon ID", "codex --no-daemon --", "unknown-flag"},
	} {
		var skips agent.Skips
		in := agent.Input{Tree: []proctree.Detail{process(tc.line, "PATH="+tc.path)}}
		in.Tree[0].Dir = "/"
		l := launch(in, thread{Conversation: agent.Conversation{ID: "ID"}}, &skips)
		if strings.Join(l.Resume, " ") != tc.resume || strings.Join(l.Fresh, " ") != tc.fresh || agenttest.Verdict(skips) != tc.verdict {
			t.Errorf("%s: %q, %q, %v", tc.line, l.Resume, l.Fresh, skips)
		}
		if len(skips) > 0 && strings.Contains(skips[0].Detail, "secret") {
			t.Errorf("a flag's value would be logged: %v", skips)
		}
	}
}

func TestLaunchPlace(t *testing.T) {
	in := stage(t, "worktree")
	in.Tree[0].Env = []string{"CODEX_HOME=.codex", "OPENAI_API_KEY=secret"}
	s := Agent{}.Inspect(in)
	if !strings.HasPrefix(s.Launch.Dir, filepath.Join(s.Home, "worktrees")) || !slices.Equal(s.Launch.Env, []string{"CODEX_HOME=" + s.Home}) {
		t.Errorf("launch = %+v", s.Launch)
	}
	agenttest.Must(0, os.Remove(s.Launch.Dir))
	if got := agenttest.Verdict(Agent{}.Inspect(in).Skips); got != "missing-file" {
		t.Errorf("without its directory: %s", got)
	}
}
