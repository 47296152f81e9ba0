package children

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

const (
	own     = 1 // the agent's session
	other   = 2
	channel = proctree.StdinChannel
	null    = proctree.StdinFile
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// child's parent is an index in the tree, where the agent is 0.
type child struct {
	parent, session int
	stdin           proctree.Stdin
	seconds         time.Duration
	command         string
}

func tree(children ...child) []proctree.Detail {
	details := []proctree.Detail{{Process: proctree.Process{ID: proctree.ID{PID: 100}, Session: own, TTY: 5, Group: 100, Foreground: 100, Started: start}}}
	for i, c := range children {
		argv := strings.Fields(c.command)
		details = append(details, proctree.Detail{
			Process: proctree.Process{
				ID: proctree.ID{PID: 101 + i}, Parent: 100 + c.parent, Session: c.session, TTY: 5,
				Name: c.command, Started: start.Add(c.seconds * time.Second),
			},
			Argv: argv, Exe: "/bin/" + argv[0], Stdin: c.stdin,
		})
	}
	return details
}

func TestWork(t *testing.T) {
	mcp := child{0, own, channel, 1, "node mcp.js"}
	for name, test := range map[string]struct {
		rules    Rules
		children []child
		want     []string
	}{
		"a slow npx chain": {children: []child{{0, own, channel, 1, "npm exec"}, {1, own, channel, 40, "sh -c"}, {2, own, channel, 40, "node"}}},
		"a language server that starts late, with workers": {
			rules:    Rules{FirstCall: start.Add(time.Minute)},
			children: []child{{0, own, channel, 900, "gopls"}, {1, other, channel, 900, "gopls telemetry"}, {1, own, channel, 903, "worker"}},
		},
		"a command":             {children: []child{{0, other, null, 1, "bash"}, {1, other, channel, 1, "make"}}, want: []string{"bash", "make"}},
		"a hook":                {children: []child{{0, other, channel, 1, "sh"}}, want: []string{"sh"}},
		"a browser":             {children: []child{mcp, {1, other, null, 2, "chromium"}}, want: []string{"chromium"}},
		"a build with no input": {children: []child{mcp, {1, own, null, 2, "make"}}, want: []string{"make"}},
		"a late build":          {children: []child{mcp, {1, own, channel, 300, "node build.js"}}, want: []string{"node"}},
		"an early build that was asked for": {
			rules: Rules{FirstCall: start.Add(5 * time.Second)}, children: []child{mcp, {1, own, channel, 6, "make"}}, want: []string{"make"},
		},
		"caffeinate":         {children: []child{{0, own, null, 9, "caffeinate -i -t 300"}}},
		"caffeinate at work": {children: []child{{0, own, null, 9, "caffeinate -i -t 300 make"}}, want: []string{"caffeinate"}},
		"the user's helpers": {
			rules:    Rules{Helpers: []string{"", "chromium --head"}},
			children: []child{mcp, {1, other, null, 99, "chromium --headless"}, {2, other, null, 99, "renderer"}, {0, other, null, 9, "make"}},
			want:     []string{"make"},
		},
	} {
		var got []string
		for p, verdict := range test.rules.judge(tree(test.children...)) {
			if verdict == work {
				got = append(got, p.Argv[0])
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestServersAreNotKnownByName(t *testing.T) {
	got := Rules{Helpers: []string{"node", "chromium"}}.Servers(tree(
		child{0, own, channel, 1, "npm exec"}, child{1, own, channel, 1, "node mcp.js"},
		child{2, other, null, 2, "chromium"}, child{0, other, null, 2, "node mcp.js"},
	))
	if want := []proctree.ID{{PID: 101}, {PID: 102}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestObjections(t *testing.T) {
	stopped, behind := tree(), tree()
	stopped[0].Stopped, behind[0].Foreground = true, 7
	for _, test := range []struct {
		tree []proctree.Detail
		want agent.Skip
	}{
		{stopped, agent.Skip{Code: agent.Suspended, Detail: "the process is stopped"}},
		{behind, agent.Skip{Code: agent.Suspended, Detail: "the process is not in its terminal's foreground"}},
		{tree(child{0, own, proctree.StdinTerminal, 1, "vi"}), agent.Skip{Code: agent.Dialog, Detail: `"vi" (pid 101) has the terminal`}},
		{tree(child{0, other, null, 1, "npm run secret"}), agent.Skip{Code: agent.Child, Detail: `"npm" (pid 101) is running under it`}},
	} {
		if got := (Rules{}).Objections(test.tree); len(got) == 0 || got[0] != test.want {
			t.Errorf("got %v, want %v first", got, test.want)
		}
	}
}
