package claude

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

func TestStatement(t *testing.T) {
	const hour, none = time.Hour, `"background_tasks":[],"session_crons":[]`
	reply := func(at time.Duration) string {
		return strings.Replace(replied(at, "Done."), `"model"`, `"id":"m","model"`, 1)
	}
	cleared := said(0, "<command-name>/clear</command-name>")
	for name, test := range map[string]struct {
		entries, lists string
		written        time.Duration
		want           string
		hides          bool
		doubts         int
	}{
		"nothing is hidden":       {cleared + reply(hour), none, hour, "park", false, 0},
		"a turn has followed":     {cleared + reply(2*hour), none, hour, "park", true, 0},
		"a turn was interrupted":  {cleared + reply(hour) + said(hour, "[Request interrupted by user]"), none, hour, "park", true, 0},
		"no lists":                {cleared + reply(hour), `"cwd":"/"`, hour, "park", true, 0},
		"half written":            {cleared + reply(hour), `"background_tasks":[`, hour, "park", true, 0},
		"a hidden job":            {cleared + reply(hour), `"background_tasks":[],"session_crons":[{"recurring":true}]`, hour, "scheduled", false, 0},
		"an earlier process's":    {reply(hour), `"background_tasks":[],"session_crons":[{"recurring":true}]`, -hour, "park", false, 0},
		"a new kind of task":      {reply(hour), `"background_tasks":[{"type":"orbit"}],"session_crons":[]`, hour, "background", false, 0},
		"a shell stopped by hand": {reply(hour), `"background_tasks":[{"type":"shell"}],"session_crons":[]`, hour, "park", false, 0},
		"a task that left no end": {backgroundCall(0) + reply(hour), none, hour, "park", false, 0},
		"a goal":                  {goal(false) + reply(hour), none, hour, "scheduled", false, 0},
		"an unknown tool":         {called(0, "Novel", "{}") + reply(hour), none, hour, "park", false, 1},
	} {
		s := newSession(t, test.entries)
		path := statementPath(registration{PID: s.input.Tree[0].PID, home: defaultHome(s.home)})
		agenttest.Write(t, path, fmt.Sprintf(`{"session_id":%q,%s}`, idleID, test.lists))
		check(t, os.Chtimes(path, time.Time{}, began.Add(test.written)))
		if got := s.look(3 * hour); agenttest.Verdict(got.Skips) != test.want || got.MayHideWork != test.hides || len(got.Doubts) != test.doubts {
			t.Errorf("%s: got %v, the doubts %v, and MayHideWork is %t", name, got.Skips, got.Doubts, got.MayHideWork)
		}
	}
}

func TestStopHookSavesItsInputAndNeverFails(t *testing.T) {
	plugin := agenttest.Must(filepath.Abs("../../../contrib/claude-code"))
	command := agenttest.Decode[struct {
		Hooks struct {
			Stop []struct{ Hooks []struct{ Command string } }
		}
	}](string(agenttest.Must(os.ReadFile(filepath.Join(plugin, "hooks/hooks.json"))))).Hooks.Stop[0].Hooks[0].Command
	home := filepath.Join(t.TempDir(), "it's a home")
	run := func(env ...string) {
		t.Helper()
		hook := exec.CommandContext(t.Context(), "sh", "-c", command)
		hook.Env = append([]string{"PATH=" + os.Getenv("PATH"), "CLAUDE_PLUGIN_ROOT=" + plugin, "CLAUDE_CONFIG_DIR=" + home, "CLAUDE_PID=7"}, env...)
		hook.Stdin = strings.NewReader(`{"session_id":"s"}`)
		if output, err := hook.CombinedOutput(); err != nil || len(output) > 0 {
			t.Errorf("with %v: %v, and it printed %q", env, err, output)
		}
	}
	live, ended := registration{PID: 7, home: home}, registration{PID: 8, home: home}
	run()
	agenttest.Write(t, registryPath(home, live.PID), "{}")
	run("PATH=/nowhere")
	run("CLAUDE_PID=")
	if _, err := os.Stat(filepath.Dir(statementPath(live))); err == nil {
		t.Error("it wrote for a session that is not registered")
	}

	agenttest.Write(t, statementPath(ended), "{}")
	run()
	saved := agenttest.Must(filepath.Glob(filepath.Join(home, "reaper/*")))
	if len(saved) != 1 || readStatement(live, time.Time{}).SessionID != "s" || agenttest.Must(os.Stat(saved[0])).Mode().Perm() != 0o600 {
		t.Errorf("it left %v", saved)
	}
}
