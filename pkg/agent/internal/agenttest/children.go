package agenttest

import (
	"slices"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// ServerWithChild returns an MCP server of parent's that starts just before at, and a
// child of that server that starts just after. Only a call at that time makes the child work.
func ServerWithChild(parent proctree.Detail, at time.Time) []proctree.Detail {
	server := proctree.Detail{Stdin: proctree.StdinChannel}
	server.PID, server.Parent, server.Session, server.Started = 1<<30, parent.PID, parent.Session, at.Add(-time.Second)
	child := server
	child.PID, child.Parent, child.Started = server.PID+1, server.PID, at.Add(time.Second)
	return []proctree.Detail{server, child}
}

// CheckEarlyChild fails unless that child, the last in tree, holds s back if it was
// asked for, and is otherwise a part of its server.
func CheckEarlyChild(tb testing.TB, s agent.Session, tree []proctree.Detail, asked bool) {
	tb.Helper()
	if s.Skips.Has(agent.Child) != asked || slices.Contains(s.Servers, tree[len(tree)-1].ID) == asked {
		tb.Errorf("asked for: %t; got %v, and the servers %v", asked, s.Skips, s.Servers)
	}
}
