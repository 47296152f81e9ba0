package shell

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

var known = []string{"bash", "zsh", "fish", "dash", "sh", "ash", "ksh", "mksh"}

// Name returns the shell that program is, or "". A login shell's starts with "-".
func Name(program string) string {
	if base := strings.TrimPrefix(filepath.Base(program), "-"); slices.Contains(known, base) {
		return base
	}
	return ""
}

// Known reports whether reaper can type a command into the shell at program.
func Known(program string) bool { return Name(program) != "" }

// Hosting is what stands between a pane and its agent.
type Hosting struct {
	// Shell will take the resume command when the agent exits. If the pane would die
	// with the agent, it has no Process, and is one to start.
	Shell shelf.Shell
	// Wrapper is the outermost parent that does more than start the agent, so that
	// the session is the same only if it runs again. Why says so, or is "" if there is none.
	Wrapper proctree.Detail
	Why     string
}

// Host finds the shell for an agent. parents are the agent's, nearest first, up to
// the pane's first process, and read returns a script that one of them runs. The
// error says why no command could be left for the user.
func Host(agent proctree.Detail, parents []proctree.Detail, pane tmuxctl.Pane, read func(path string) (string, error)) (Hosting, error) {
	if len(agent.Argv) == 0 {
		return Hosting{}, errors.New("its command line cannot be read")
	}
	var h Hosting
	child := agent
	for _, parent := range parents {
		why := ""
		switch call, isShell := parseCall(parent.Argv); {
		case !isShell && parent.Group != child.Group:
			return Hosting{}, fmt.Errorf("it runs under %s, which is not a shell that reaper knows", parent.Name)
		case !isShell && !isRunner(parent.Argv):
			why = fmt.Sprintf("it runs under %s, which may do more than start it", parent.Name)
		case !isShell:
		case call.script != "" || call.file != "":
			switch next, err := sequel(call, parent, child, agent, read); {
			case err != nil:
				why = fmt.Sprintf("it runs under %s, which %v", call.describe(parent), err)
			case len(next) > 0: // it becomes an interactive shell, under the same pid
				call, _ = parseCall(next)
				h.Shell = shelf.Shell{Process: parent.ID, Program: next[0], Login: call.login, SearchPath: parent.Getenv("PATH")}
				return h, nil
			}
		// A subshell that has nothing more to run has become the agent. fish has no
		// subshells, and keeps what a sourced file starts in its own group.
		case parent.Group == agent.Group && Name(parent.Argv[0]) != "fish":
			why = fmt.Sprintf("it runs in a subshell of %s, which has more to run after it", parent.Name)
		default:
			h.Shell = interactive(parent, call, agent)
			return h, nil
		}
		if child = parent; why != "" {
			h.Wrapper, h.Why = parent, why
		}
	}
	h.Shell = successor(agent, pane)
	return h, nil
}

// runners wait for the command that they start, and give it nothing but its environment.
var runners = strings.Fields(`npm npm-cli.js npx npx-cli.js pnpm pnpm.cjs pnpx yarn yarn.js bunx corepack volta mise asdf fnm
	uv uvx poetry pipenv pdm pixi conda micromamba devbox direnv dotenv dotenvx doppler infisical envchain env time`)

// firstWords returns the start of a command line, which npm overwrites with a title such as "npm exec claude".
func firstWords(argv []string) []string {
	return strings.Fields(strings.Join(argv[:min(len(argv), 2)], " "))
}

func isRunner(argv []string) bool {
	words := firstWords(argv)
	if len(words) > 1 && interpreter.MatchString(filepath.Base(words[0])) {
		words = words[1:]
	}
	return len(words) > 0 && slices.Contains(runners, filepath.Base(words[0]))
}

var interpreter = regexp.MustCompile(`^(?:node|nodejs|bun|python[\d.]*)$`)

func interactive(process proctree.Detail, call shellCall, agent proctree.Detail) shelf.Shell {
	program := strings.TrimPrefix(process.Argv[0], "-")
	if !filepath.IsAbs(program) && Name(process.Exe) != "" {
		program = process.Exe
	}
	path := cmp.Or(process.Getenv("PATH"), agent.Getenv("PATH")) // macOS hides the environment of its own shells
	return shelf.Shell{Process: process.ID, Program: program, Login: call.login, SearchPath: path}
}

// startUpWrapper matches a start command such as "zsh -lic claude". The shell has
// often replaced itself with the agent by now, so only tmux remembers it.
var startUpWrapper = regexp.MustCompile(`(?:^"?|\s)((?:/[\w./-]*/)?(?:bash|zsh|fish))((?:\s+-[a-z-]+)*\s+-[a-z]*c[a-z]*)\s`)

// successor is the shell for a pane that has none. It reads the start-up files
// that the agent's launch read, and has the PATH in which the agent was found.
func successor(agent proctree.Detail, pane tmuxctl.Pane) shelf.Shell {
	shell := shelf.Shell{Program: pane.DefaultShell, SearchPath: agent.Getenv("PATH")}
	if program, call, found := wrapper(pane); found {
		shell.Program, shell.Login = program, call.login
	}
	if !Known(shell.Program) {
		shell.Program = "/bin/sh"
	}
	return shell
}

// wrapper returns the shell whose start-up files the pane's first command read.
func wrapper(pane tmuxctl.Pane) (program string, call shellCall, found bool) {
	match := startUpWrapper.FindStringSubmatch(pane.StartCommand)
	if match == nil {
		return "", shellCall{}, false
	}
	call, _ = parseCall(strings.Fields(match[1] + match[2]))
	return match[1], call, call.login || call.interactive
}

// Start returns how to start a shell like s in dir.
func Start(s shelf.Shell, dir string) tmuxctl.Program {
	mode := "-i"
	if s.Login {
		mode = "-l"
	}
	return tmuxctl.Program{Argv: []string{s.Program, mode}, Dir: dir, Path: s.SearchPath}
}

// shellCall is how a shell was started.
type shellCall struct {
	login, interactive bool
	script             string // the argument of -c
	file               string // the file that it runs
}

// describe names what a shell runs, without the text of its command.
func (c shellCall) describe(shell proctree.Detail) string {
	if c.file != "" {
		return "the script " + filepath.Base(c.file)
	}
	return Name(shell.Argv[0]) + " -c"
}

var takesValue = []string{"--rcfile", "--init-file", "-o", "+o", "-O", "+O", "-C", "--init-command", "--features"}

// optionsThenName is as in "-euo pipefail".
var optionsThenName = regexp.MustCompile(`^-[eux]+o$`)

func parseCall(argv []string) (call shellCall, isShell bool) {
	if len(argv) == 0 || Name(argv[0]) == "" {
		return call, false
	}
	call.login = strings.HasPrefix(argv[0], "-")
	hasScript := false
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case slices.Contains(takesValue, arg), optionsThenName.MatchString(arg):
			i++
		case strings.HasPrefix(arg, "--"):
			call.login = call.login || arg == "--login"
			hasScript = hasScript || arg == "--command"
			if script, found := strings.CutPrefix(arg, "--command="); found {
				call.script = script
			}
		case strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "+"):
			call.login = call.login || strings.Contains(arg, "l")
			call.interactive = call.interactive || strings.Contains(arg, "i")
			hasScript = hasScript || strings.Contains(arg, "c")
		case hasScript:
			call.script = arg
			return call, true
		default:
			call.file = arg
			return call, true
		}
	}
	return call, true
}
