package peers

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/shell"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/claude"
)

// plainWord is a word that a shell passes along, and does not act on. \x60 is a backtick.
const plainWord = `(?:'[^']*'|"(?:[^"\\$\x60]|\\.)*"|\\.|[^ '"\\$\x60|&;<>(){}[\]*?~#!])+`

var resumeShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^cd (` + plainWord + `) && (claude(?: +` + plainWord + `){2,})$`)
})

// parseResume reads "cd DIR && claude FLAGS --resume ID", and nothing else.
func parseResume(text, id string) (dir string, argv []string, err error) {
	match := resumeShape().FindStringSubmatch(text)
	if match == nil || strings.ContainsFunc(text, unicode.IsControl) {
		return "", nil, errors.New(`it is not "cd DIR && claude … --resume ID" in plain words`)
	}
	words, err := shell.Split(match[1] + " " + match[2])
	if err != nil {
		return "", nil, err
	}
	dir, argv = words[0], words[1:]
	switch {
	case !filepath.IsAbs(dir):
		return "", nil, errors.New("its directory is not absolute")
	case !slices.Equal(argv[len(argv)-2:], []string{"--resume", id}):
		return "", nil, errors.New("it does not end by resuming this session")
	case !strings.HasPrefix(argv[1], "-"):
		return "", nil, errors.New("it gives claude a subcommand or a prompt")
	}
	return dir, argv, nil
}

// relaunch gives a peer's command the flag rules of a session that reaper parks.
// A file that is missing now may be back by the time the session is resumed.
func relaunch(argv []string, dir string, c agent.Conversation) (agent.Launch, error) {
	launch, skips := claude.Relaunch(argv, dir, c)
	if refused := skips.Without(agent.MissingFile, agent.NoConversation); len(refused) > 0 {
		return launch, errors.New(refused[0].Detail)
	}
	return launch, nil
}
