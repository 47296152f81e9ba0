package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent/internal/flags"
)

// knownFlags are those of Claude Code 2.1.358. Resuming brings a session's name
// back by itself. The refused ones make no session at this terminal, or one that
// someone may be using from elsewhere.
var knownFlags = flags.NewTable(
	flags.Group{Action: flags.Replay, Arity: flags.None, Names: `
		--allow-dangerously-skip-permissions --dangerously-skip-permissions --ax-screen-reader --bare --brief
		--chrome --no-chrome --disable-slash-commands --exclude-dynamic-system-prompt-sections --ide
		--restricted --safe-mode --strict-mcp-config --verbose --enable-auto-mode`},
	flags.Group{Action: flags.Replay, Arity: flags.One, Names: `
		--agent --agents --append-system-prompt --system-prompt --system-prompt-snapshot --autocompact
		--debug-file --effort --fallback-model --plugin-dir --plugin-url --remote-control-session-name-prefix
		--setting-sources --settings --system-prompt-file --append-system-prompt-file --advisor --thinking
		--thinking-display --max-thinking-tokens --fast-mode --teammate-mode --model --permission-mode`},
	flags.Group{Action: flags.Replay, Arity: flags.Optional, Names: `--debug,-d --prompt-suggestions`},
	flags.Group{Action: flags.Replay, Arity: flags.Variadic, Names: `
		--add-dir --allowedTools,--allowed-tools --disallowedTools,--disallowed-tools --betas --mcp-config --tools`},

	flags.Group{Action: flags.Drop, Arity: flags.None, Names: `--continue,-c --fork-session --tmux --init --maintenance
		--allow-account-switch`},
	flags.Group{Action: flags.Drop, Arity: flags.One, Names: `--name,-n --session-id --prefill`},
	flags.Group{Action: flags.Drop, Arity: flags.Optional, Names: `--resume,-r --worktree,-w --from-pr --teleport`},
	flags.Group{Action: flags.Drop, Arity: flags.Variadic, Names: `--file`},

	flags.Group{Action: flags.Refuse, Arity: flags.None, Names: `
		--print,-p --background,--bg --desktop --help,-h --version,-v --forward-subagent-text
		--include-hook-events --include-partial-messages --no-session-persistence --replay-user-messages`},
	flags.Group{Action: flags.Refuse, Arity: flags.One, Names: `
		--environment --input-format --output-format --json-schema --max-budget-usd --permission-prompts
		--agent-id --agent-name --team-name --parent-session-id --sdk-url`},
	flags.Group{Action: flags.Refuse, Arity: flags.Optional, Names: `--cloud --remote-control,--rc --remote`},
	flags.Group{Action: flags.Refuse, Arity: flags.Variadic, Names: `--channels --dangerously-load-development-channels`},
)

var (
	subcommands = strings.Fields(`accept-program agents attach auth auto-mode daemon doctor gateway import install kill logs mcp
		plugin plugins purge remote-control respawn rm setup-token stop ultrareview update upgrade`)
	sessionlessFlags = strings.Fields(`--print --background --desktop --help --version --sdk-url --bg-pty-host --bg-spare`)
	interpreters     = []string{"node", "nodejs", "bun"}
)

// commandLine is an argv, as the program and what it was told.
type commandLine struct {
	// program is the executable, or an interpreter, its options and a script.
	program []string
	args    flags.Args
}

func parseCommandLine(argv []string) commandLine {
	end := min(1, len(argv))
	if end > 0 && slices.Contains(interpreters, filepath.Base(argv[0])) {
		end += 1 + slices.IndexFunc(argv[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	}
	return commandLine{program: slices.Clone(argv[:end]), args: knownFlags.Split(argv[end:])}
}

// file is the script if there is one, or else the executable.
func (c commandLine) file() string {
	if len(c.program) == 0 {
		return ""
	}
	return c.program[len(c.program)-1]
}

func (c commandLine) isClaude() bool {
	dir, base := filepath.Split(c.file())
	return base == name || base == name+".exe" ||
		strings.HasSuffix(dir, "/claude/versions/") || strings.HasSuffix(dir, "/@anthropic-ai/claude-code/")
}

func (c commandLine) opensSession() bool {
	return c.args.Subcommand(subcommands) == "" && !c.args.Has(sessionlessFlags...)
}

// value returns the value that the flag was given last, or "".
func (c commandLine) value(flag string) string {
	for _, arg := range slices.Backward(c.args) {
		if arg.Name == flag && len(arg.Values) > 0 {
			return arg.Values[0]
		}
	}
	return ""
}

// namedID returns the id of the conversation that the command opens, if it says.
func (c commandLine) namedID() string {
	if id := c.value("--session-id"); id != "" || c.args.Has("--fork-session") {
		return id
	}
	return leadingUUID.FindString(c.value("--resume"))
}

func (c commandLine) words() []string {
	words := slices.Clone(c.program)
	for _, arg := range c.args {
		words = append(words, arg.Words()...)
	}
	return words
}
