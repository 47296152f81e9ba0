package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/reaper/reaper/pkg/proctree"
)

// Launcher is a command that the user has named to run in place of an agent's program.
type Launcher struct {
	Words []string
	// Process is the running launcher, or the agent if the one has become the other.
	Process proctree.Detail
	// Args are what the launcher was given for the agent. They are nil if that is not known.
	Args []string
}

// wrappers take a whole command, so a launcher that is one of these must end in the agent's name.
var wrappers = strings.Fields(`bwrap firejail nsjail unshare nsenter sandbox-exec landrun systemd-run cgexec setpriv timeout`)

// ParseLauncher reads the user's text for an agent that runs under parents.
// program is the agent's name, and dir its directory.
func ParseLauncher(text, program, dir string, agent proctree.Detail, parents []proctree.Detail) (Launcher, error) {
	l := Launcher{Process: agent}
	// Other variables are not expanded, since their values would end up in a command line.
	config := &expand.Config{NoUnset: true, Env: expand.ListEnviron("PWD="+dir, "HOME="+outermost(agent, parents).Getenv("HOME"))}
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		var fields []string
		if err == nil {
			fields, err = expand.Fields(config, word)
		}
		if err != nil {
			return l, errors.New("it is not a plain command, in which only ~, $HOME and $PWD are expanded")
		}
		l.Words = append(l.Words, fields...)
	}
	if len(l.Words) == 0 {
		return l, errors.New("it names no command")
	}

	isAgent := func(word string) bool { return filepath.Base(word) == program || word == agent.Argv[0] }
	first := filepath.Base(l.Words[0])
	takesCommand := l.Words[len(l.Words)-1] == "--" || slices.Contains(wrappers, first)
	for _, parent := range parents {
		// A script's name follows its interpreter's.
		at := slices.IndexFunc(parent.Argv[:min(len(parent.Argv), 3)], func(word string) bool { return filepath.Base(word) == first })
		if end := at + len(l.Words); at >= 0 && end <= len(parent.Argv) && slices.Equal(parent.Argv[at+1:end], l.Words[1:]) {
			l.Process, l.Args = parent, parent.Argv[end:]
		}
	}
	if len(l.Args) > 0 && isAgent(l.Args[0]) {
		l.Words, l.Args = append(l.Words, l.Args[0]), l.Args[1:]
	} else if takesCommand && !slices.ContainsFunc(l.Words, isAgent) {
		l.Words, l.Args = append(l.Words, program), nil
	}
	return l, nil
}

// outermost returns the process that is furthest from any sandbox.
func outermost(agent proctree.Detail, parents []proctree.Detail) proctree.Detail {
	for _, parent := range slices.Backward(parents) {
		if len(parent.Env) > 0 {
			return parent
		}
	}
	return agent
}
