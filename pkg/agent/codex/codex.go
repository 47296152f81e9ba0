// Package codex reads sessions of OpenAI's Codex CLI.
//
// Only a TUI that runs its threads itself ("embedded", as with --no-daemon) can
// be parked. Its open files name those threads, and their rollouts show their
// work. A TUI on the shared daemon has neither open.
package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

const (
	name        = "codex"
	exitCommand = "/quit"
)

// Agent answers for Codex.
type Agent struct{}

var _ interface {
	agent.Agent
	agent.Marker
} = Agent{}

// Traits implements [agent.Agent].
func (Agent) Traits() agent.Traits {
	return agent.Traits{
		Name:            name,
		ExitCommand:     exitCommand,
		DirFlag:         "--cd",
		OptIn:           true,
		AccountPrefixes: []string{"OPENAI_", "AZURE_OPENAI_", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"},
	}
}

// Identify implements [agent.Agent]. The shared daemon is the Service.
func (Agent) Identify(p proctree.Detail) agent.Role {
	line, ok := parseCommandLine(p.Argv)
	switch {
	case !ok:
		return agent.Stranger
	case line.subcommand == "app-server" && slices.Contains(p.Argv, "--managed-daemon"):
		return agent.Service
	case p.TTY != 0 && line.opensTUI():
		return agent.Interactive
	}
	return agent.Stranger
}

// Mark implements [agent.Marker]. Commands have it, and MCP servers do not.
func (Agent) Mark(p proctree.Detail) (mark agent.Mark, found bool) {
	mark.ID = cmp.Or(p.Getenv("CODEX_SESSION_ID"), p.Getenv("CODEX_THREAD_ID"))
	return mark, mark.ID != ""
}

// isBinary reports whether program is Codex itself, and not npm's launcher.
// The release archives add the platform to its name.
func isBinary(program string) bool {
	base := filepath.Base(program)
	return base == name || strings.HasPrefix(base, "codex-x86_64-") || strings.HasPrefix(base, "codex-aarch64-")
}

const idPattern = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var exitHint = regexp.MustCompile(`(?:Tocontinuethissession|Toreconnect),run:codexresume(` + idPattern + `)`)

// ExitHint implements [agent.Agent].
func (Agent) ExitHint(text string) string {
	// A narrow pane breaks the hint anywhere, so white space is left out.
	hints := exitHint.FindAllStringSubmatch(strings.Join(strings.Fields(text), ""), -1)
	if len(hints) == 0 {
		return ""
	}
	return hints[len(hints)-1][1]
}

// Holders implements [agent.Agent]. The daemon is one when it has c loaded.
func (a Agent) Holders(c agent.Conversation) ([]proctree.ID, error) {
	table, err := proctree.Snapshot()
	if err != nil {
		return nil, fmt.Errorf("looking for Codex processes: %w", err)
	}
	var holders []proctree.ID
	for _, p := range table.All() {
		if !p.Mine || !strings.HasPrefix(p.Name, name) {
			continue
		}
		// A process that has gone, or hides its files, is judged by its arguments.
		threads, _ := loadedThreads(p.ID)
		holds := slices.ContainsFunc(threads, func(t thread) bool { return t.ID == c.ID })
		if len(threads) == 0 {
			detail := proctree.Describe(p)
			holds = a.Identify(detail) == agent.Interactive && resumes(detail.Argv, c.ID)
		}
		if holds {
			holders = append(holders, p.ID)
		}
	}
	return holders, nil
}
