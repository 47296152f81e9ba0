package shell

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/tmuxctl"
)

var known = []string{"bash", "zsh", "fish", "dash", "sh", "ash", "ksh", "mksh"}

// name returns the shell that program is, or "". A login shell's starts with "-".
func name(program string) string {
	if base := strings.TrimPrefix(filepath.Base(program), "-"); slices.Contains(known, base) {
		return base
	}
	return ""
}

// Known reports whether reaper can type a command into the shell at program.
func Known(program string) bool { return name(program) != "" }

// Host finds the shell that will take the resume command when agent exits.
// parents are the agent's, nearest first, up to the pane's first process. If the
// pane would die with the agent, the shell has no Process, and is one to start.
// The error says why the agent's launch cannot be repeated.
func Host(agent proctree.Detail, parents []proctree.Detail, pane tmuxctl.Pane) (shelf.Shell, error) {
	if len(agent.Argv) == 0 {
		return shelf.Shell{}, errors.New("its command line cannot be read")
	}
	child := agent
	for _, parent := range parents {
		call, isShell := parseCall(parent.Argv)
		switch {
		case !isShell:
			return shelf.Shell{}, fmt.Errorf("it runs under %s, which is not a shell that reaper knows", parent.Name)
		case call.file:
			return shelf.Shell{}, fmt.Errorf("it runs under a script, %s, which may do more than start it", parent.Name)
		// fish has no subshells, and keeps what a sourced file starts in its own group.
		case call.script == "" && parent.Group == agent.Group && name(parent.Argv[0]) != "fish":
			return shelf.Shell{}, fmt.Errorf("it runs in a subshell of %s, which may have more to run after it", parent.Name)
		case call.script == "":
			return interactive(parent, call, agent), nil
		case len(child.Argv) == 0 || !endsWith(call.script, child.Argv[0]):
			return shelf.Shell{}, fmt.Errorf("it runs under %s -c, which has more to run after it", parent.Name)
		}
		child = parent
	}
	return successor(agent, pane), nil
}

func interactive(process proctree.Detail, call shellCall, agent proctree.Detail) shelf.Shell {
	program := strings.TrimPrefix(process.Argv[0], "-")
	if !filepath.IsAbs(program) && name(process.Exe) != "" {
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
	file               bool   // it runs a file
}

var takesValue = []string{"--rcfile", "--init-file", "-o", "+o", "-O", "+O", "-C", "--init-command", "--features"}

func parseCall(argv []string) (call shellCall, isShell bool) {
	if len(argv) == 0 || name(argv[0]) == "" {
		return call, false
	}
	call.login = strings.HasPrefix(argv[0], "-")
	hasScript := false
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case slices.Contains(takesValue, arg):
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
			call.file = true
			return call, true
		}
	}
	return call, true
}

// endsWith reports whether script runs program last, once, and does nothing after.
func endsWith(script, program string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	commands, simple := sequence(file.Stmts...)
	if !simple || len(commands) == 0 {
		return false
	}
	runs := func(call *syntax.CallExpr) bool {
		return slices.ContainsFunc(call.Args, func(word *syntax.Word) bool {
			text := script[word.Pos().Offset():word.End().Offset()]
			return filepath.Base(strings.Trim(text, `'"`)) == filepath.Base(program)
		})
	}
	first := slices.IndexFunc(commands, func(call *syntax.CallExpr) bool {
		// "cd claude" names the program without running it.
		return runs(call) && call.Args[0].Lit() != "cd"
	})
	return first == len(commands)-1
}

// sequence returns the commands of a script that only runs one after another.
func sequence(statements ...*syntax.Stmt) (commands []*syntax.CallExpr, simple bool) {
	for _, statement := range statements {
		switch command := statement.Cmd.(type) {
		case *syntax.CallExpr:
			if statement.Background || len(command.Args) > 0 && command.Args[0].Lit() == "trap" {
				return nil, false
			}
			commands = append(commands, command)
		case *syntax.BinaryCmd:
			sides, simple := sequence(command.X, command.Y)
			if !simple || command.Op != syntax.AndStmt && command.Op != syntax.OrStmt {
				return nil, false
			}
			commands = append(commands, sides...)
		case *syntax.DeclClause:
			commands = append(commands, &syntax.CallExpr{})
		default:
			return nil, false
		}
	}
	return commands, true
}
