package config

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"slices"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper"
)

// mostFaults is how many bad lines are passed over before the whole file is.
const mostFaults = 20

// Salvage returns what can be made of settings that Load refuses: the lines that are
// good, and the defaults for the rest. Nothing is parked or deleted by them.
//
// If the file may have set tmux_sockets and that cannot be read, reaper keeps to the
// servers that known returns.
func Salvage(path string, agents []agent.Traits, known func() []string) *Config {
	c := &Config{found: true}
	var text []byte
	var err error
	if c.Path, err = locate(path); err == nil {
		text, err = readFile(c.Path)
	}
	lines := bytes.Split(text, []byte("\n"))
	for faults := 0; ; faults++ {
		fault, bad := errors.AsType[lineError](c.read(bytes.Join(lines, []byte("\n")), agents))
		if !bad {
			break
		}
		if faults == mostFaults || fault.line > len(lines) {
			lines = nil
		} else {
			lines[fault.line-1] = nil
		}
	}
	if len(c.Survey.TmuxSockets) == 0 && (err != nil || mayLimitServers(text)) {
		// An empty list would mean every server.
		c.Survey.TmuxSockets = append(known(), os.DevNull)
	}
	c.Guessed, c.Shelf.Clean, c.Shelf.Archive = true, nil, reaper.Never
	return c
}

var (
	aboutServers = regexp.MustCompile(`(?im)^[^#\n]*(?:tmux|sock).*`)
	emptyList    = regexp.MustCompile(`^[^#]*=\s*\[\s*\]`)
)

func mayLimitServers(text []byte) bool {
	return slices.ContainsFunc(aboutServers.FindAll(text, -1), func(line []byte) bool { return !emptyList.Match(line) })
}
