package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/flags"
	"github.com/reaper/reaper/pkg/proctree"
)

const noDaemon = "--no-daemon"

var flagTable = flags.NewTable(
	flags.Group{Action: flags.Replay, Arity: flags.One, Names: `--config,-c --profile,-p --enable --disable --local-provider
		--model,-m --sandbox,-s --ask-for-approval,-a --add-dir`},
	flags.Group{Action: flags.Replay, Arity: flags.None, Names: `--search --strict-config --approve-for-me --oss --no-alt-screen
		--dangerously-bypass-hook-trust --dangerously-bypass-approvals-and-sandbox,--yolo`},
	// Resuming in the thread's own directory stands for --cd and --worktree.
	flags.Group{Action: flags.Drop, Arity: flags.One, Names: "--cd,-C"},
	flags.Group{Action: flags.Drop, Arity: flags.None, Names: noDaemon + " --worktree --last --all --include-non-interactive"},
	flags.Group{Action: flags.Drop, Arity: flags.Variadic, Names: "--image,-i"},
	flags.Group{Action: flags.Refuse, Arity: flags.One, Names: "--remote --remote-auth-token-env --env"},
	flags.Group{Action: flags.Refuse, Arity: flags.None, Names: "--cloud"},
)

// restored flags set what a thread remembers. Given again, they would undo a
// change made since, so only a fresh start has them.
var restored = []string{"--model", "--sandbox", "--ask-for-approval", "--add-dir", "--dangerously-bypass-approvals-and-sandbox"}

var (
	tuiSubcommands   = []string{"resume", "fork", "agents"}
	otherSubcommands = strings.Fields(`exec e review login logout mcp mcp-server plugin app app-server remote-control completion
		update doctor sandbox debug apply a queue archive unarchive delete migrate-rollouts migrate-nfs-db cloud exec-server features help`)
)

// commandLine is how Codex was started.
type commandLine struct {
	program    string // the binary, or npm's launcher script
	subcommand string
	args       flags.Args
}

// parseCommandLine reports whether argv runs Codex, directly or through the launcher.
func parseCommandLine(argv []string) (commandLine, bool) {
	if len(argv) > 1 && slices.Contains([]string{"node", "nodejs", "bun"}, filepath.Base(argv[0])) {
		argv = argv[1:]
	}
	if len(argv) == 0 || !isBinary(strings.TrimSuffix(argv[0], ".js")) {
		return commandLine{}, false
	}
	args := flagTable.Split(argv[1:])
	return commandLine{program: argv[0], subcommand: cmp.Or(args.Subcommand(tuiSubcommands), args.Subcommand(otherSubcommands)), args: args}, true
}

func (l commandLine) opensTUI() bool {
	return l.subcommand == "" || slices.Contains(tuiSubcommands, l.subcommand)
}

func resumes(argv []string, id string) bool {
	line, _ := parseCommandLine(argv)
	return line.subcommand == "resume" && slices.Contains(argv, id)
}

// launch returns the way back to t. Both commands say --no-daemon, even where
// another flag implied it: on the daemon, the session could not be parked again.
func launch(in agent.Input, t thread, skips *agent.Skips) agent.Launch {
	root := in.Tree[0]
	line, _ := parseCommandLine(root.Argv)
	program := command(line.program, root)
	l := agent.Launch{
		// From any other directory, "codex resume" stops to ask which to use.
		Dir:    cmp.Or(t.rollout.Dir, root.Dir),
		Resume: []string{program, "resume", noDaemon},
		Fresh:  []string{program, noDaemon},
	}
	for _, arg := range line.args {
		switch arg.Action {
		case flags.Refuse:
			skips.Add(agent.UnknownFlag, "it was started with %s, which reaper cannot replay", arg.Name)
		case flags.Replay:
			l.Fresh = append(l.Fresh, arg.Words()...)
			if !slices.Contains(restored, arg.Name) {
				l.Resume = append(l.Resume, arg.Words()...)
			}
		}
	}
	l.Resume = append(l.Resume, t.ID)
	l.Fresh = append(l.Fresh, "--") // or a prompt could be taken for a subcommand

	if root.Getenv("CODEX_HOME") != "" {
		l.Env = append(l.Env, "CODEX_HOME="+t.Home)
	}
	if dir := root.Getenv("CODEX_SQLITE_HOME"); dir != "" {
		l.Env = append(l.Env, "CODEX_SQLITE_HOME="+dir)
	}
	if _, err := os.Stat(l.Dir); err != nil {
		skips.Add(agent.MissingFile, "its directory, %s, is gone", l.Dir)
	}
	return l
}

// command returns the word that starts program again from any directory. The
// launcher turns what was typed into a path, which an upgrade may change, so
// the plain name is preferred where the PATH has it.
func command(program string, p proctree.Detail) string {
	if !strings.Contains(program, "/") {
		return program
	}
	viaLauncher := program != p.Argv[0] || strings.Contains(program, "/node_modules/")
	onPath := slices.ContainsFunc(filepath.SplitList(p.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		// npx puts a node_modules folder on the PATH for one command only.
		return err == nil && filepath.IsAbs(dir) && !strings.Contains(dir, "/node_modules/")
	})
	switch {
	case viaLauncher && onPath:
		return name
	case filepath.IsAbs(program):
		return program
	}
	return filepath.Join(p.Dir, program)
}
