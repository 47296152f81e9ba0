package shell

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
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
	text := history + covered + startUpText(agent)

	// bash puts a command's own variables ahead of all others, of which SHELL is
	// among the first.
	var ahead []string
	if name(host.Exe) == "bash" {
		ahead = agent.Env[:max(0, slices.Index(agent.Env, "SHELL="+agent.Getenv("SHELL")))]
	}
	return func(name, value string) bool {
		return assignsOnce(text, name, value, filepath.Base(agent.Argv[0])) ||
			slices.Contains(ahead, name+"="+value) && !strings.Contains(text, "export "+name)
	}, nil
}

// shellWord matches one word of a command, quotes and substitutions included.
const shellWord = `(?:'[^'\n]*'|\$?\([^)\n]*\)|"[^"\n]*"|[^\s'";&|()])*`

var (
	// exporting ends the text before an assignment that lasts.
	exporting = regexp.MustCompile(`(?:export|declare|typeset)(?: +(?:-\w+|\w+=` + shellWord + `))* +$`)
	comment   = regexp.MustCompile(`^\s*# `)
	unquoted  = strings.NewReplacer(`'`, "", `"`, "", `\`, "")
)

// assignsOnce reports whether text gives name this value for one command: as
// "NAME=value command" does, or "set -lx" in a fish function. A value that was
// computed cannot be compared, and counts only if the command is program.
func assignsOnce(text, name, value, program string) bool {
	quoted := regexp.QuoteMeta(name)
	prefix := regexp.MustCompile(`\b` + quoted + `=(` + shellWord + `)(?:[ \t]+\w+=` + shellWord + `)*[ \t]+([^\s;&|#=]+(?:[\s;&|].*|$))`)
	local := regexp.MustCompile(`\bset +(?:-lx|-xl|-fx|-xf|-l +-x|-x +-l) +` + quoted + ` +(` + shellWord + `)`)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if !strings.Contains(line, name) || comment.MatchString(line) {
			continue
		}
		if match := local.FindStringSubmatch(line); match != nil && (unquoted.Replace(match[1]) == value || computed(match[1])) {
			return true
		}
		match := prefix.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		before, _, _ := strings.Cut(line, match[0])
		fits := unquoted.Replace(match[1]) == value || computed(match[1]) && strings.Contains(match[2], program)
		if fits && !exporting.MatchString(before) {
			return true
		}
	}
	return false
}

func computed(word string) bool { return strings.ContainsAny(word, "$(`") }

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
	functions, _ := filepath.Glob(config + "/fish/functions/*.fish") // a bad pattern matches nothing
	snippets, _ := filepath.Glob(config + "/fish/conf.d/*.fish")
	var text []byte
	for _, path := range slices.Concat(functions, snippets, []string{
		home + "/.profile", home + "/.bash_profile", home + "/.bash_login", home + "/.bashrc", home + "/.bash_aliases", agent.Getenv("ENV"),
		zsh + "/.zshenv", zsh + "/.zprofile", zsh + "/.zshrc", zsh + "/.zlogin", config + "/fish/config.fish",
	}) {
		content, _ := os.ReadFile(path) // most are not there
		text = append(append(text, content...), '\n')
	}
	return string(text)
}
