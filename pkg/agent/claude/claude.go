// Package claude reads Claude Code: its registry of live sessions, its
// transcripts, its screen and its command line. None of these is a stable
// interface, so whatever is not as expected is reported as unreadable.
package claude

import (
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

const name = "claude"

// Agent answers for Claude Code.
type Agent struct{}

var _ interface {
	agent.Agent
	agent.Summarizer
	agent.Marker
	agent.Reviser
	agent.Asker
	agent.Tidier
	agent.Witness
} = Agent{}

// Traits implements agent.Agent.
func (Agent) Traits() agent.Traits {
	return agent.Traits{
		Name:            name,
		ExitCommand:     "/exit",
		AccountPrefixes: []string{"ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_", "CLAUDE_SECURESTORAGE_"},
	}
}

// Identify implements agent.Agent. The registry decides, whatever the program
// is called. A session that is still asking about trust has no entry yet.
func (Agent) Identify(p proctree.Detail) agent.Role {
	if backgroundPart(p) != noPart {
		return agent.Service
	}
	var interactive bool
	if entry, err := findRegistration(p); err == nil && entry.Entrypoint != "" {
		interactive = entry.interactive()
	} else {
		line := parseCommandLine(p.Argv)
		atTerminal := p.TTY != 0 && (p.Stdin == proctree.StdinTerminal || p.Stdin == proctree.StdinUnknown)
		interactive = p.Mine && atTerminal && line.isClaude() && line.opensSession()
	}
	if interactive {
		return agent.Interactive
	}
	return agent.Stranger
}

// Ask implements agent.Summarizer. Without --safe-mode and --strict-mcp-config
// the user's hooks and MCP tools would still be there.
func (Agent) Ask(launch agent.Launch, model, instructions string) agent.Command {
	program := parseCommandLine(launch.Resume).program
	if len(program) == 0 {
		program = []string{name}
	}
	return agent.Command{Env: launch.Env, Argv: append(program,
		"-p", "--model", model, "--safe-mode", "--strict-mcp-config", "--tools", "",
		"--no-session-persistence", "--system-prompt", instructions,
	)}
}
