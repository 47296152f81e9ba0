package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/reaper/reaper/cmd/reaper/internal/config"
	"github.com/reaper/reaper/pkg/proctree"
)

// self returns the command line that runs this same reaper, with the same settings.
func (a *app) self(args ...string) ([]string, error) {
	executable, err := os.Executable()
	if err == nil {
		// macOS gives the link's name, and "park" or "parked" would be taken for a command.
		executable, err = filepath.EvalSymlinks(executable)
	}
	argv := []string{executable}
	if a.configPath != "" && a.config != nil {
		argv = append(argv, "--config", a.config.Path)
	}
	if a.statePath != "" {
		argv = append(argv, "--state", a.shelf.Dir())
	}
	return append(argv, args...), err
}

// commandIn returns the words that run this same reaper, with the same settings and
// state, in a shell that may have any of envs. It says only what such a shell would
// get wrong by itself or, knowing nothing of the shell, all.
func (a *app) commandIn(envs [][]string) []string {
	inAll := func(holds func(getenv func(string) string) bool) bool {
		return len(envs) > 0 && !slices.ContainsFunc(envs, func(env []string) bool { return !holds(proctree.Detail{Env: env}.Getenv) })
	}
	executable, _ := os.Executable() // without it, the name must do
	words := []string{"reaper"}
	if executable != "" && !inAll(func(getenv func(string) string) bool { return sameFile(firstReaper(getenv("PATH")), executable) }) {
		// A link on the PATH outlasts an upgrade, and a versioned path may not.
		if words[0] = firstReaper(os.Getenv("PATH")); !sameFile(words[0], executable) {
			words[0], _ = filepath.EvalSymlinks(executable)
		}
	}
	picks := func(pathIn func(func(string) string) (string, error), ours string) bool {
		return inAll(func(getenv func(string) string) bool {
			path, _ := pathIn(getenv) // no path is not ours
			return path == ours
		})
	}
	// A file that is not there can be named by no flag, and then any other will do.
	if _, err := os.Stat(a.config.Path); err == nil && !picks(config.PathIn, a.config.Path) {
		words = append(words, "--config", a.config.Path)
	}
	if !picks(config.StateDirIn, a.shelf.Dir()) {
		words = append(words, "--state", a.shelf.Dir())
	}
	return words
}

func firstReaper(searchPath string) string {
	for _, dir := range filepath.SplitList(searchPath) {
		if path, err := exec.LookPath(filepath.Join(dir, "reaper")); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

func sameFile(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}
