package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/config"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper"
)

func (a *app) execCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "exec COMMAND... ID [REPLY...]",
		Short: "Run a resume command as its parked process was run",
		Long: `Give COMMAND the environment, umask and niceness of the process that was parked
as ID, and become it. Words after ID are the session's next message. This is
what reaper types in a parked pane.

It refuses only a conversation that is already open. With broken settings, a
full disk or no record, it warns and runs the command.`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.do(func(ctx context.Context, args []string) error {
			if err := a.openDespite(a.logger()); err != nil { // there is no state folder to look in
				a.warn(err)
				return become(agent.Command{Argv: args})
			}
			return a.Exec(ctx, args, func(parked reaper.Parked, reply string) { a.settleLater(parked, false, reply) })
		}),
	}
	command.Flags().SetInterspersed(false)
	return command
}

func (a *app) stateDir() (string, error) {
	if a.statePath != "" {
		return filepath.Abs(a.statePath)
	}
	return config.StateDir()
}

// settleLater leaves a reaper behind to take the session off the shelf once it runs,
// and another to send it any reply.
func (a *app) settleLater(parked reaper.Parked, fresh bool, reply string) {
	if reply != "" {
		a.warn(a.detach("send", "--", parked.ID, reply))
	}
	args := []string{"settle", parked.ID}
	if fresh {
		args = append(args, "--fresh")
	}
	a.warn(a.detach(args...))
}

// commandIn returns the words that run this same reaper, with the same settings and
// state, in a shell that may have any of envs. It says only what such a shell would
// get wrong by itself or, knowing nothing of the shell, all.
func (a *app) commandIn(envs [][]string) []string {
	inAll := func(holds func(getenv func(string) string) bool) bool {
		return len(envs) > 0 && !slices.ContainsFunc(envs, func(env []string) bool { return !holds(getenvOf(env)) })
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

func getenvOf(env []string) func(string) string {
	return func(name string) string {
		for _, entry := range env {
			if value, found := strings.CutPrefix(entry, name+"="); found {
				return value
			}
		}
		return ""
	}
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
