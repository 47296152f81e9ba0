package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/proctree"
)

func TestUsageLimitHoldsUntilItResets(t *testing.T) {
	c := load(t, "2.1.358/usage-limit")
	captured := c.input.Now
	for later, want := range map[time.Duration]string{2 * time.Hour: "scheduled", 3 * time.Hour: "park"} {
		if c.input.Now = captured.Add(later); agenttest.Verdict(c.inspect().Skips) != want {
			t.Errorf("%s later: got %v, want %s", later, c.inspect().Skips, want)
		}
	}
}

func TestALaterLimitDoesNotEndWithAnEarlierOne(t *testing.T) {
	waiting := func(at time.Duration, quota string) string {
		return line(at, `"type":"assistant","isApiErrorMessage":true,"message":{"model":"<synthetic>","content":[]},"quotaLimits":{%s}`, quota) +
			informed(at, "Usage limit reached · continuing automatically")
	}
	s := newSession(t, waiting(0, fmt.Sprint(`"resetsAt":`, began.Add(time.Hour).Unix()))+filler(time.Hour, 0)+waiting(day, ""))
	if got := s.look(day).Skips; !got.Has(agent.Scheduled) {
		t.Errorf("got %v", got)
	}
}

func TestAwaitedPeer(t *testing.T) {
	const gone = 1 << 30
	self := agenttest.Must(proctree.Lookup(os.Getpid()))
	entry := func(pid int, fields string) string {
		return fmt.Sprintf(`{"pid":%d,"procStart":"%d",%s}`, pid, self.Start, fields)
	}
	now := time.Now().UnixMilli()
	for name, test := range map[string]struct {
		capture      string
		pid          int
		fields, want string
	}{
		"busy":                    {"awaits-peer", self.PID, `"name":"worker"`, "scheduled"},
		"renamed":                 {"awaits-peer", self.PID, fmt.Sprint(`"name":"builder","nameSince":`, now<<1), "scheduled"},
		"killed":                  {"awaits-peer", gone, `"name":"worker"`, "park"},
		"gone, with others left":  {"awaits-peer", self.PID, `"name":"builder"`, "park"},
		"gone, and its name used": {"awaits-peer", self.PID, fmt.Sprint(`"name":"worker","startedAt":`, now<<1), "park"},
		"heard from":              {"peer-answered", self.PID, `"name":"worker"`, "park"},
	} {
		c := load(t, "2.1.358/"+test.capture)
		agenttest.Write(t, registryPath(defaultHome(c.home), test.pid), entry(test.pid, test.fields))
		s := &session{capture: c, tb: t, path: c.inspect().Transcript}
		for _, later := range []string{"", filler(c.input.Now.Sub(began), 2*tailBytes)} {
			if s.add(later); agenttest.Verdict(s.inspect().Skips) != test.want {
				t.Errorf("a peer that is %s, %d bytes from the end: got %v, want %s", name, len(later), s.inspect().Skips, test.want)
			}
		}
	}
}

func TestRemoteControl(t *testing.T) {
	const on = `{"remoteControlAtStartup":true}`
	for name, test := range map[string]struct {
		stage func(s *session)
		want  bool
	}{
		"connected":  {func(s *session) { s.editRegistry(`"status"`, `"bridgeSessionId":"b","status"`) }, true},
		"setting":    {func(s *session) { s.write(".claude/settings.json", "\ufeff"+on+"\r\n") }, true},
		"flag":       {func(s *session) { s.input.Tree[0].Argv = []string{"claude", "--settings", on} }, true},
		"older file": {func(s *session) { s.write(".claude.json", on) }, true},
		"older file, overridden": {func(s *session) {
			s.write(".claude.json", on)
			s.write(".claude/settings.json", strings.Replace(on, "true", "false", 1))
		}, false},
		"project": {func(s *session) { s.write("code/app/.claude/settings.json", on) }, false},
		"overridden": {func(s *session) {
			s.write(".claude/settings.json", on)
			s.input.Tree[0].Argv = []string{"claude", "--settings", strings.Replace(on, "true", "false", 1)}
		}, false},
	} {
		s := newSession(t, filler(0, 0))
		if test.stage(s); s.look(0).Skips.Has(agent.UnknownFlag) != test.want {
			t.Errorf("%s: got %v", name, s.look(0).Skips)
		}
	}
}
