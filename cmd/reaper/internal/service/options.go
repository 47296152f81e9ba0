package service

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sharedVariables decide where reaper finds its settings, its state, tmux and
// tmux's sockets, so the service must see them as the user's shell does. No other
// variable is passed on: the files that hold them are no place for a secret.
var sharedVariables = []string{
	"HOME", "PATH", "SHELL", "TMUX_TMPDIR", "CC_PARK_OWNER",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
}

// Options say how the service runs the daemon.
type Options struct {
	// Executable is the path of reaper.
	Executable string
	// DryRun installs a daemon that only says what it would park.
	DryRun bool
	// ConfigPath is the settings file, or "" for the default one.
	ConfigPath string
	// Environ is the user's environment, in the form of os.Environ. Only the few
	// variables that the daemon and the shell must agree on are taken from it.
	Environ []string
}

// command is how the manager starts the daemon.
type command struct {
	Argv []string
	Env  []variable
}

// variable has an empty Value where the user's shell does not set it.
type variable struct{ Name, Value string }

func (o Options) command() (command, error) {
	executable, err := filepath.Abs(o.Executable)
	if err != nil {
		return command{}, err
	}
	c := command{Argv: []string{executable, "run"}}
	if o.DryRun {
		c.Argv = append(c.Argv, "--dry-run")
	}
	if o.ConfigPath != "" {
		path, err := filepath.Abs(o.ConfigPath)
		if err != nil {
			return command{}, err
		}
		c.Argv = append(c.Argv, "--config", path)
	}
	for _, name := range sharedVariables {
		c.Env = append(c.Env, variable{name, o.lookup(name)})
	}
	return c, c.check()
}

func (o Options) lookup(name string) string {
	for _, assignment := range o.Environ {
		value, found := strings.CutPrefix(assignment, name+"=")
		if found && name == "PATH" {
			return absoluteOnly(value)
		}
		if found {
			return value
		}
	}
	return ""
}

// absoluteOnly drops the parts of a search path that depend on the working directory.
func absoluteOnly(searchPath string) string {
	dirs := slices.DeleteFunc(filepath.SplitList(searchPath), func(dir string) bool { return !filepath.IsAbs(dir) })
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// check refuses text that a unit or a property list cannot carry unchanged.
func (c command) check() error {
	texts := slices.Clone(c.Argv)
	for _, v := range c.Env {
		texts = append(texts, v.Name+"="+v.Value)
	}
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("%q has a control character or is not UTF-8, so a service cannot use it; change it and install again", text)
		}
	}
	return nil
}
