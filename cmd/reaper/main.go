// Command reaper parks idle coding-agent sessions to get their memory back.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/cmd/reaper/internal/selftest"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

// The exit codes. The last two are from sysexits.h.
const (
	exitFailed = 1
	exitUsage  = 2
	exitNoRoom = 69
	exitLocked = 75
)

// usageError is a mistake in the command line or the settings.
type usageError struct{ error }

// silentError has been reported already, and only its exit code is left.
type silentError struct{ error }

func (e silentError) Unwrap() error { return e.error }

var errReported = silentError{errors.New("failed")}

func main() {
	if selftest.IsStandIn() {
		playStandIn()
		return
	}
	// The first signal lets a park in flight finish, and a second does not wait.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	a := &app{out: display.On(os.Stdout), err: display.On(os.Stderr)}
	root := a.rootCommand()
	root.SetArgs(arguments(os.Args))
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return
	}
	if !a.started {
		a.err.Say("reaper: %v\nSee %q.", err, command.CommandPath()+" --help")
		os.Exit(exitUsage)
	}
	if !errors.As(err, new(silentError)) {
		a.err.Say("reaper: %v", err)
	}
	os.Exit(exitCode(err))
}

// arguments lets the binary answer to the names "park" and "parked".
func arguments(argv []string) []string {
	if name := filepath.Base(argv[0]); name == "park" || name == "parked" {
		return append([]string{name}, argv[1:]...)
	}
	return argv[1:]
}

func exitCode(err error) int {
	switch {
	case errors.As(err, new(usageError)):
		return exitUsage
	case errors.Is(err, reaper.ErrNoRoom):
		return exitNoRoom
	case errors.Is(err, shelf.ErrLocked), errors.Is(err, reaper.ErrRunning):
		return exitLocked
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reaper",
		Short: "Park idle coding-agent sessions to get their memory back",
		Long: `reaper parks idle coding-agent sessions in tmux. It exits each gracefully, and
leaves its last screen and a typed resume command in the pane. Press Enter
there, and the conversation is back.

Begin with "reaper list", which changes nothing.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addVersionFlag(root)
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "read the settings from `FILE`")
	root.PersistentFlags().StringVar(&a.statePath, "state", "", "use `DIR` as the state folder")

	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Free memory:", []*cobra.Command{a.listCommand(), a.parkNowCommand(), a.statusCommand(), a.whyCommand(), a.logCommand(), a.orphansCommand(), a.autoCommand(), a.gateCommand(), a.runCommand()}},
		{"Bring sessions back:", []*cobra.Command{a.resumeCommand(), a.wakeCommand(), a.sendCommand(), a.restoreCommand(), a.execCommand()}},
		{"Shelve sessions:", []*cobra.Command{a.parkCommand(), a.parkedCommand(), a.showCommand(), a.dropCommand(), a.summarizeCommand(), a.refreshCommand(), a.importCommand()}},
		{"Set up:", []*cobra.Command{a.serviceCommand(), a.withSelfTest(a.doctorCommand()), a.configCommand(), a.pluginCommand(), a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.SetHelpCommandGroupID("Set up:")
	root.SetCompletionCommandGroupID("Set up:")
	root.AddCommand(a.settleCommand(), a.manCommand())
	root.AddCommand(a.brakeCommands()...)
	return root
}
