package claude

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/proctree"
)

func TestTheDaemonAndItsHostsAreServices(t *testing.T) {
	var services []int
	for _, p := range load(t, "agent-view").input.Tree {
		if (Agent{}).Identify(p) == agent.Service {
			services = append(services, p.PID)
		}
	}
	if want := []int{10048, 10059, 10062, 10063}; !slices.Equal(services, want) {
		t.Errorf("got %v, want %v", services, want)
	}
	for line, want := range map[string]part{
		"claude attach 742bd913": viewer, "claude --model opus agents": viewer, "claude agents --json": noPart,
		"claude daemon status": noPart, "node /x/@anthropic-ai/claude-code/cli.js daemon run": supervisor,
		"other daemon run": noPart, "grep --bg-pty-host": noPart, "claude": noPart, "": noPart,
	} {
		if got := backgroundPart(proctree.Detail{Process: proctree.Process{TTY: 1}, Argv: strings.Fields(line)}); got != want {
			t.Errorf("%q: got %d, want %d", line, got, want)
		}
	}
}

func TestAWorkerHasItsConversationAndItsTrueReason(t *testing.T) {
	const id = "5d33555e-e855-43d8-a3c0-212b4a37b4b9"
	for fields, want := range map[string]string{
		`"status":"idle","unwatched":true`:              "`claude stop 5d33555e`",
		`"status":"idle"`:                               "open in a terminal",
		`"status":"busy","unwatched":true`:              "at work",
		`"status":"waiting","unwatched":true`:           "`claude attach 5d33555e`",
		`"status":"idle","unwatched":true,"jobId":"$x"`: "`claude stop ID`",
		`"status":"idle","spare":true`:                  "keeps it ready",
	} {
		c := load(t, "agent-view")
		c.input.Tree = c.input.Tree[len(c.input.Tree)-2:]
		worker := c.input.Tree[1]
		agenttest.Write(t, registryPath(defaultHome(c.home), worker.PID), fmt.Sprintf(
			`{"pid":%d,"procStart":"%d","sessionId":%q,"kind":"bg","entrypoint":"cli","name":"Repo survey","jobId":"5d33555e",%s}`,
			worker.PID, worker.Start, id, fields))
		s := c.inspect()
		if !s.InBackground || len(s.Skips) != 1 || !strings.Contains(s.Skips[0].Detail, want) || len(s.Launch.Resume) > 0 {
			t.Errorf("%s: got %+v", fields, s)
		}
		if spare := strings.Contains(fields, "spare"); (s.ID == id && s.Title == "Repo survey") == spare {
			t.Errorf("%s: it holds %q, named %q", fields, s.ID, s.Title)
		}
	}
}
