// Package opencode reads sessions of opencode.
//
// From outside, nothing tells which session an opencode process shows, or which
// others it is working on. So it can be parked only with reaper's plugin, which
// reports both; see [Agent.InstallPlugin].
package opencode

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

const name = "opencode"

// Agent answers for opencode.
type Agent struct{}

var _ interface {
	agent.Agent
	agent.Marker
	agent.PluginHost
} = Agent{}

// Traits implements [agent.Agent].
func (Agent) Traits() agent.Traits {
	return agent.Traits{
		Name: name,
		// "/exit" opens a list of completions, which deletes all that is typed behind it as it closes.
		ExitCommand:      "exit",
		NoPromptOnResume: true,
		FixedDir:         true,
		OptIn:            true,
		CPUQuiet:         4 * time.Second, // docs/agents.md has the measurement
		AccountPrefixes: []string{
			"ANTHROPIC_", "OPENAI_", "OPENROUTER_", "GEMINI_", "GOOGLE_", "AWS_", "AZURE_",
			// These may hold secrets, so they cannot be replayed as the others are.
			"OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION", "OPENCODE_SERVER_",
		},
	}
}

// Identify implements [agent.Agent].
func (Agent) Identify(p proctree.Detail) agent.Role {
	line, ok := parseCommandLine(p.Argv)
	// With BUN_BE_BUN, the same binary is a plain runtime for language servers.
	if ok && p.TTY != 0 && line.opensTUI() && p.Getenv("BUN_BE_BUN") == "" {
		return agent.Interactive
	}
	return agent.Stranger
}

// Mark implements [agent.Marker].
func (Agent) Mark(p proctree.Detail) (mark agent.Mark, found bool) {
	pid, err := strconv.Atoi(p.Getenv("OPENCODE_PID"))
	return agent.Mark{PID: pid}, err == nil && pid > 0
}

const idPattern = `ses_[0-9A-Za-z]{26}`

var exitHint = regexp.MustCompile(`Continueopencode-s(` + idPattern + `)`)

// ExitHint implements [agent.Agent].
func (Agent) ExitHint(text string) string {
	// Spaces and line ends are dropped first, since the pane may have wrapped the id.
	id := ""
	for _, hint := range exitHint.FindAllStringSubmatch(strings.Join(strings.Fields(text), ""), -1) {
		id = hint[1]
	}
	return id
}

// Holders implements [agent.Agent].
func (a Agent) Holders(c agent.Conversation) ([]proctree.ID, error) {
	table, err := proctree.Snapshot()
	if err != nil {
		return nil, fmt.Errorf("looking for opencode processes: %w", err)
	}
	var holders []proctree.ID
	for _, p := range table.All() {
		if p.Mine && strings.Contains(p.Name, name) && holds(proctree.Describe(p), c.ID) {
			holders = append(holders, p.ID)
		}
	}
	return holders, nil
}

// holds goes by p's arguments when it has no plugin, or has yet to load the session.
func holds(p proctree.Detail, id string) bool {
	r, err := readReport(p)
	if err != nil || r.View == "session" && r.Session.ID == "" {
		line, _ := parseCommandLine(p.Argv)
		return line.continues(id)
	}
	return r.Session.ID == id || r.Session.Parent == id || slices.Contains(r.Busy, id)
}
