// Package children judges a session by its processes alone. It tells the
// servers that an agent starts again by itself from work that would be lost,
// by how each process was started and not by what it is called.
package children

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// launchWindow is how long a process may take to start its part of a server.
// It allows for npx or uv downloading the server first.
const launchWindow = time.Minute

// Rules are what is known of a session beyond its processes.
type Rules struct {
	// Helpers are the user's patterns, as in agent.Input.
	Helpers []string
	// FirstCall is when the session first called a tool of an MCP server, or
	// zero. Servers that ran by then had launched, so what they start later is work.
	FirstCall time.Time
}

// Objections returns the reasons that tree gives to leave a session alone:
// Suspended, Dialog and Child. tree is the agent's own process, not a launcher,
// followed by its descendants, parents first.
func (r Rules) Objections(tree []proctree.Detail) agent.Skips {
	var skips agent.Skips
	if len(tree) == 0 {
		return nil
	}
	root := tree[0]
	switch {
	case root.Stopped:
		skips.Add(agent.Suspended, "the process is stopped")
	case !root.InForeground():
		skips.Add(agent.Suspended, "the process is not in its terminal's foreground")
	}
	for p, verdict := range r.judge(tree) {
		if verdict != work {
			continue
		}
		if p.Stdin == proctree.StdinTerminal && p.TTY == root.TTY {
			skips.Add(agent.Dialog, "%q (pid %d) has the terminal", program(p), p.PID)
		}
		skips.Add(agent.Child, "%q (pid %d) is running under it", program(p), p.PID)
	}
	return skips
}

// Servers returns the MCP and language servers in tree, and their parts. The
// user's patterns have no say: a name is no ground for ending a process.
func (r Rules) Servers(tree []proctree.Detail) (servers []proctree.ID) {
	r.Helpers = nil
	for p, verdict := range r.judge(tree) {
		if verdict == server {
			servers = append(servers, p.ID)
		}
	}
	return servers
}

type kind int

const (
	work    kind = iota
	server       // an MCP or language server, or a part of one
	excused      // a helper whatever it does, and so are its descendants
)

// judge yields each descendant of tree[0] with what it is, parents first.
func (r Rules) judge(tree []proctree.Detail) iter.Seq2[proctree.Detail, kind] {
	type judged struct {
		process *proctree.Detail
		kind    kind
	}
	return func(yield func(proctree.Detail, kind) bool) {
		root, seen := tree[0], make(map[int]judged, len(tree))
		for i, p := range tree[1:] {
			parent, verdict := seen[p.Parent], work
			switch {
			case parent.kind == excused || r.names(p) || keepsAwake(p):
				verdict = excused
			case p.Parent == root.PID && p.Session == root.Session && onChannel(p):
				// Commands and hooks get sessions of their own, and an editor the terminal.
				verdict = server
			case parent.kind == server && r.partOf(*parent.process, p):
				verdict = server
			}
			if seen[p.PID] = (judged{&tree[i+1], verdict}); !yield(p, verdict) {
				return
			}
		}
	}
}

// partOf reports whether p belongs to the server that parent is, or launches.
// The links of a chain such as npx, sh and node, and a language server's
// workers, all start at once and are spoken to on their standard input. A
// browser leaves the session and reads nothing, and a build starts when asked.
func (r Rules) partOf(parent, p proctree.Detail) bool {
	asked := parent.Started.Before(r.FirstCall) && !p.Started.Before(r.FirstCall)
	prompt := p.Started.Sub(parent.Started) <= launchWindow
	// A copy of the server may detach itself, as gopls's crash monitor does.
	attached := p.Session == parent.Session || p.Exe != "" && p.Exe == parent.Exe && p.Stdin == proctree.StdinChannel
	return onChannel(p) && attached && prompt && !asked
}

// onChannel gives the benefit of the doubt where the kernel withholds the fact.
func onChannel(p proctree.Detail) bool {
	return p.Stdin == proctree.StdinChannel || p.Stdin == proctree.StdinUnknown
}

func (r Rules) names(p proctree.Detail) bool {
	line := strings.Join(p.Argv, " ")
	return slices.ContainsFunc(r.Helpers, func(pattern string) bool {
		return pattern != "" && strings.Contains(line, pattern)
	})
}

// keepsAwake recognises macOS's "caffeinate -i -t N". With more words than
// that, caffeinate is running a command.
func keepsAwake(p proctree.Detail) bool {
	return len(p.Argv) == 4 && filepath.Base(p.Argv[0]) == "caffeinate" && p.Argv[1] == "-i" && p.Argv[2] == "-t"
}

// program names p for a log. A title such as npm's has arguments in it.
func program(p proctree.Detail) string {
	name, _, _ := strings.Cut(p.Name, " ")
	return name
}
