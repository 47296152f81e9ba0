package opencode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/flags"
)

var flagTable = flags.NewTable(
	flags.Group{Action: flags.Replay, Arity: flags.One, Names: "--port --hostname --mdns-domain --log-level --model,-m --agent"},
	flags.Group{Action: flags.Replay, Arity: flags.Variadic, Names: "--cors"},
	flags.Group{Action: flags.Replay, Arity: flags.None, Names: "--auto --print-logs --mdns"},
	flags.Group{Action: flags.Drop, Arity: flags.One, Names: "--session,-s"},
	flags.Group{Action: flags.Drop, Arity: flags.Optional, Names: "--prompt"},
	flags.Group{Action: flags.Drop, Arity: flags.None, Names: "--continue,-c --fork"},
	flags.Group{Action: flags.Refuse, Arity: flags.None, Names: "--pure --mini --no-replay"},
	flags.Group{Action: flags.Refuse, Arity: flags.One, Names: "--replay-limit"},
)

var subcommands = strings.Fields(`completion acp mcp attach run debug providers auth agent upgrade uninstall serve web
	models stats export import github pr session plugin plug db`)

// pathVariables say where opencode finds its settings, its sessions and the plugin.
var pathVariables = []string{
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
	"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_TUI_CONFIG", "OPENCODE_DB",
}

// commandLine is the arguments that opencode was started with.
type commandLine struct{ flags.Args }

// parseCommandLine reports whether argv runs opencode, which npm names opencode.exe everywhere.
func parseCommandLine(argv []string) (commandLine, bool) {
	if len(argv) == 0 || strings.TrimSuffix(filepath.Base(argv[0]), ".exe") != name {
		return commandLine{}, false
	}
	return commandLine{flagTable.Split(argv[1:])}, true
}

func (l commandLine) attaches() bool { return l.Subcommand(subcommands) == "attach" }

func (l commandLine) opensTUI() bool { return l.Subcommand(subcommands) == "" || l.attaches() }

func (l commandLine) continues(id string) bool {
	return !l.Has("--fork") && slices.ContainsFunc(l.Args, func(a flags.Arg) bool {
		return a.Name == "--session" && slices.Contains(a.Values, id)
	})
}

// whyUnsupported explains a way of starting opencode that no plugin can help, or returns "".
func (l commandLine) whyUnsupported() string {
	switch {
	case l.attaches():
		return "its work runs in the server that it is attached to, where reaper cannot see it"
	case l.Has("--pure", "--mini"):
		return "with --pure or --mini, opencode does not load reaper's plugin, so its work cannot be seen"
	}
	return ""
}

// launch returns the way back to session id. opencode moves to the project
// that it was given, so its directory stands for that argument.
func launch(in agent.Input, line commandLine, id string, skips *agent.Skips) agent.Launch {
	p := in.Tree[0]
	program := p.Argv[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = p.Exe
	}
	l := agent.Launch{Dir: p.Dir, Resume: []string{program}, Fresh: []string{program}}
	for _, arg := range line.Args {
		switch {
		case arg.Action == flags.Refuse:
			skips.Add(agent.UnknownFlag, "it was started with %s, which reaper cannot replay", arg.Name)
		case arg.Name == "--model", arg.Name == "--agent":
			// A session remembers these, and any change made to them since.
			l.Fresh = append(l.Fresh, arg.Words()...)
		case arg.Action == flags.Replay:
			l.Fresh = append(l.Fresh, arg.Words()...)
			l.Resume = append(l.Resume, arg.Words()...)
		}
	}
	l.Resume = append(l.Resume, "-s", id)
	l.Fresh = append(l.Fresh, "--prompt") // which may go without a value

	for _, variable := range pathVariables {
		if value := p.Getenv(variable); value != "" {
			l.Env = append(l.Env, variable+"="+value)
		}
	}
	if p.Getenv("OPENCODE_DB") == ":memory:" {
		skips.Add(agent.NoConversation, "its database is in memory, and would not outlive it")
	}
	if _, err := os.Stat(l.Dir); err != nil {
		skips.Add(agent.MissingFile, "its directory, %s, is gone", l.Dir)
	}
	return l
}
