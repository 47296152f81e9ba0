package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/proctree"
)

func TestIdentifyByRegistry(t *testing.T) {
	stamp := func(offset time.Duration) string { return began.Add(offset).Format(time.ANSIC) }
	for _, test := range []struct {
		edit []string
		want agent.Role
	}{
		{nil, agent.Interactive},
		{[]string{"40085", "40084"}, agent.Stranger},
		{[]string{`"pid":32`, `"pid":33`}, agent.Stranger},
		{[]string{`"cli"`, `"sdk-cli"`}, agent.Stranger},
		{[]string{`"interactive"`, `"bg"`}, agent.Stranger},
		{[]string{"40085", stamp(0)}, agent.Interactive},
		{[]string{"40085", stamp(-time.Minute)}, agent.Stranger},
		{[]string{"40085", ""}, agent.Interactive},
		{[]string{"40085", "", `"startedAt":17981957`, `"startedAt":17981956`}, agent.Stranger},
	} {
		s := newSession(t, "")
		s.editRegistry(test.edit...)
		s.input.Tree[0].Argv = []string{"2.1.328"}
		if got := (Agent{}).Identify(s.input.Tree[0]); got != test.want {
			t.Errorf("%q: got %d, want %d", test.edit, got, test.want)
		}
	}
}

func TestIdentifyByCommandLine(t *testing.T) {
	p := load(t, "trust-dialog-no-registry").input.Tree[0]
	for command, want := range map[string]bool{
		"claude": true, "claude --model mcp": true, "claude -- doctor": true, "node --no-warnings /usr/bin/claude -c": true,
		"claude -p hello": false, "claude -cp": false, "claude daemon run": false, "claude --verbose mcp serve": false,
		"vi claude": false, "node": false, "node server.js claude": false, "": false,
	} {
		if p.Argv = strings.Fields(command); (Agent{}.Identify(p) == agent.Interactive) != want {
			t.Errorf("%q: want %t", command, want)
		}
	}
}

func TestRelativeConfigDirIsReplayedInFull(t *testing.T) {
	s := newSession(t, filler(0, 0))
	home := filepath.Join(s.home, "code", "profile")
	check(t, os.Rename(defaultHome(s.home), home))
	p := &s.input.Tree[0]
	p.Argv, p.Env = []string{"renamed"}, append(p.Env, "ANTHROPIC_API_KEY=made-up", "CLAUDE_CONFIG_DIR=../profile")
	got := s.look(0)
	if (Agent{}).Identify(*p) != agent.Interactive || len(got.Skips) > 0 || !slices.Equal(got.Launch.Env, []string{"CLAUDE_CONFIG_DIR=" + home}) {
		t.Errorf("got %v with %q", got.Skips, got.Launch.Env)
	}
}

func TestSessionBelowALauncher(t *testing.T) {
	s := newSession(t, filler(0, 0))
	script := filepath.Join(s.home, "bin", "claude")
	agenttest.Write(t, script, "")
	launcher := s.input.Tree[0]
	launcher.PID, launcher.Argv = launcher.Parent, []string{"node", script, "--verbose"}
	launcher.Parent, launcher.Env = 1, append(slices.Clone(launcher.Env), "PATH=/nowhere:"+filepath.Dir(script))
	s.input.Tree = append([]proctree.Detail{launcher}, s.input.Tree...)
	if got := s.look(0); len(got.Skips) > 0 || strings.Join(got.Launch.Resume, " ") != "claude --verbose --resume "+idleID {
		t.Errorf("got %v and %q", got.Skips, got.Launch.Resume)
	}
}

func TestHolders(t *testing.T) {
	self, err := proctree.Lookup(os.Getpid())
	check(t, err)
	c := agent.Conversation{ID: idleID, Home: t.TempDir()}
	entry := func(pid int, start uint64, id string) string {
		return fmt.Sprintf(`{"pid":%d,"procStart":"%d","sessionId":%q,"entrypoint":"sdk-cli"}`, pid, start, id)
	}
	const neverAPid = 1 << 30
	agenttest.Write(t, registryPath(c.Home, neverAPid), entry(neverAPid, 1, idleID))
	for text, want := range map[string][]proctree.ID{
		entry(self.PID, self.Start, idleID):   {self.ID},
		entry(self.PID, self.Start-1, idleID): nil,
		entry(self.PID, self.Start, "other"):  nil,
	} {
		agenttest.Write(t, registryPath(c.Home, self.PID), text)
		if got, err := (Agent{}).Holders(c); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v and %v", text, got, err)
		}
	}
	agenttest.Write(t, registryPath(c.Home, self.PID), `{"pid":`)
	if _, err := (Agent{}).Holders(c); err == nil {
		t.Error("a live process's torn entry gave no error")
	}
}

func TestDurableJobsBlockTheSessionThatRunsThem(t *testing.T) {
	const ours, others = `{"pid":32,"procStart":"40085"}`, `{"pid":32,"procStart":"7"}`
	for _, test := range []struct{ tasks, lock, want string }{
		{`[{"id":"j"}]`, ours, "scheduled"},
		{`[{"id":"j","createdBySessionId":"` + idleID + `"}]`, others, "scheduled"},
		{`[{"id":"j"}]`, others, "park"},
		{`[]`, ours, "park"},
		{`{}`, ours, "unreadable"},
	} {
		s := newSession(t, filler(0, 0))
		agenttest.Write(t, filepath.Join(s.input.Tree[0].Getenv("PWD"), ".claude/scheduled_tasks.json"), `{"tasks":`+test.tasks+`}`)
		agenttest.Write(t, filepath.Join(s.input.Tree[0].Getenv("PWD"), ".claude/scheduled_tasks.lock"), test.lock)
		if got := s.look(0).Skips; agenttest.Verdict(got) != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
