package shell

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

// launchHistory is how far back a pane is searched for the line that started its agent.
const launchHistory = 5000

// OneOff returns the name of a variable, among those with the given prefixes,
// that was plainly set for the agent's command alone, or "" if none was. host is
// the interactive shell that started the agent or, with none, the tmux server.
//
// What a running shell exports cannot be read, and running its start-up files to
// find out would run the user's code. So this goes by evidence of a one-off.
func OneOff(ctx context.Context, prefixes []string, agent, host proctree.Detail, pane tmuxctl.Pane) (string, error) {
	suspects := slices.DeleteFunc(slices.Clone(agent.Env), func(variable string) bool {
		picksAccount := slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(variable, p) })
		return !picksAccount || slices.Contains(host.Env, variable)
	})
	if len(suspects) == 0 {
		return "", nil
	}
	gather := fromShell
	if host.PID == pane.Server.PID {
		gather = fromTmux
	}
	isOneOff, err := gather(ctx, agent, host, pane)
	if err != nil {
		return "", err
	}
	for _, variable := range suspects {
		if name, value, _ := strings.Cut(variable, "="); isOneOff(name, value) {
			return name, nil
		}
	}
	return "", nil
}

type evidence func(name, value string) bool

// fromShell judges an agent that was started at a prompt.
func fromShell(ctx context.Context, agent, host proctree.Detail, pane tmuxctl.Pane) (evidence, error) {
	history, err := pane.Text(ctx, launchHistory)
	if err != nil {
		return nil, err
	}
	covered, err := pane.CoveredText(ctx)
	if err != nil {
		return nil, err
	}
	// An alias or a function in a start-up file can hide the assignment.
	lines := strings.Split(history+covered+startUpText(agent), "\n")

	// bash puts a command's own variables ahead of all others, of which SHELL is first.
	var ahead []string
	if name(host.Exe) == "bash" {
		ahead = agent.Env[:max(0, slices.Index(agent.Env, "SHELL="+agent.Getenv("SHELL")))]
	}
	return func(name, value string) bool {
		return slices.Contains(ahead, name+"="+value) || slices.ContainsFunc(lines, func(line string) bool {
			return assignsFor(line, name, value, filepath.Base(agent.Argv[0]))
		})
	}, nil
}

// assignsFor reports whether line gives name this value for program alone.
func assignsFor(line, name, value, program string) bool {
	before, after, found := strings.Cut(line, name+"=")
	if !found || strings.Contains(before, "export ") || strings.HasPrefix(strings.TrimSpace(line), "#") {
		return false
	}
	after = strings.TrimLeft(after, `'"`)
	return (strings.HasPrefix(after, value) || strings.HasPrefix(after, "$")) && strings.Contains(after, program)
}

// fromTmux judges an agent that tmux started, whose successor will be a new shell.
func fromTmux(ctx context.Context, agent, _ proctree.Detail, pane tmuxctl.Pane) (evidence, error) {
	inherited, err := pane.Environment(ctx)
	if err != nil {
		return nil, err
	}
	_, _, readStartUp := wrapper(pane)
	startUp := startUpText(agent)
	return func(name, value string) bool {
		if slices.Contains(inherited, name+"="+value) {
			return false
		}
		return strings.Contains(pane.StartCommand, name+"=") || !readStartUp && !strings.Contains(startUp, name)
	}, nil
}

// startUpText returns what the usual start-up files of the agent's user hold.
func startUpText(agent proctree.Detail) string {
	home := agent.Getenv("HOME")
	if home == "" {
		return ""
	}
	zsh := cmp.Or(agent.Getenv("ZDOTDIR"), home)
	config := cmp.Or(agent.Getenv("XDG_CONFIG_HOME"), home+"/.config")
	var text []byte
	for _, path := range []string{
		home + "/.profile", home + "/.bash_profile", home + "/.bashrc", home + "/.bash_aliases",
		zsh + "/.zshenv", zsh + "/.zprofile", zsh + "/.zshrc", config + "/fish/config.fish",
	} {
		content, _ := os.ReadFile(path) // most are not there
		text = append(append(text, content...), '\n')
	}
	return string(text)
}
