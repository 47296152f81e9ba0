package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/reaper/reaper/cmd/reaper/internal/config"
	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/claude"
	"github.com/reaper/reaper/pkg/agent/codex"
	"github.com/reaper/reaper/pkg/agent/opencode"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

// agents is the one place that lists them.
var agents = []agent.Agent{claude.Agent{}, codex.Agent{}, opencode.Agent{}}

// app is what the commands share.
type app struct {
	out, err   display.Screen
	configPath string
	statePath  string
	// started is set once the command line has been accepted.
	started bool

	// open sets the rest.
	config *config.Config
	// badSettings is why config is only a guess, if it is.
	badSettings error
	shelf       shelf.Shelf
	*reaper.Reaper
}

type (
	action  func(ctx context.Context, args []string) error
	runFunc = func(*cobra.Command, []string) error
)

// do adapts an action that needs no settings.
func (a *app) do(act action) runFunc {
	return func(command *cobra.Command, args []string) error {
		a.started = true
		return act(command.Context(), args)
	}
}

// with adapts an action that needs a Reaper, and the user's own settings.
func (a *app) with(act action) runFunc {
	return a.do(func(ctx context.Context, args []string) error {
		if err := a.open(a.logger()); err != nil {
			return err
		}
		return act(ctx, args)
	})
}

// despite is with for an action that parks nothing. A way back, a way to stop reaper
// and a way to see what is wrong all work despite bad settings.
func (a *app) despite(act action) runFunc {
	return a.do(func(ctx context.Context, args []string) error {
		if err := a.openDespite(a.logger()); err != nil {
			return err
		}
		return act(ctx, args)
	})
}

func (a *app) open(log *zap.Logger) (err error) {
	if a.config, err = loadConfig(a.configPath, log); err != nil {
		return err
	}
	if err := a.findShelf(); err != nil {
		return err
	}
	a.makeReaper(log)
	return nil
}

func (a *app) openDespite(log *zap.Logger) error {
	if err := a.findShelf(); err != nil {
		return err
	}
	if a.config, a.badSettings = loadConfig(a.configPath, log); a.badSettings != nil {
		log.Sugar().Warnf("warning: %v\nGoing on without that; this command parks nothing.", a.badSettings)
		a.config = config.Salvage(a.configPath, agentTraits(), a.parkedServers)
	}
	a.makeReaper(log)
	return nil
}

func (a *app) makeReaper(log *zap.Logger) {
	a.Reaper = reaper.New(a.config.Settings, agents, a.shelf, log)
	a.SetCommand(a.commandIn)
}

func (a *app) stateDir() (string, error) {
	if a.statePath != "" {
		return filepath.Abs(a.statePath)
	}
	return config.StateDir()
}

func (a *app) findShelf() error {
	dir, err := a.stateDir()
	if err != nil {
		return usageError{err}
	}
	a.shelf = shelf.At(dir)
	return nil
}

// parkedServers returns the sockets of the tmux servers at which reaper has parked sessions.
func (a *app) parkedServers() (sockets []string) {
	records, _ := a.shelf.Records() // the command reports damage
	for _, record := range records {
		if record.Pane != nil && !record.State.Archived() {
			sockets = append(sockets, record.Pane.Server.Socket)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sockets)))
}

func agentTraits() []agent.Traits {
	traits := make([]agent.Traits, len(agents))
	for i, kind := range agents {
		traits[i] = kind.Traits()
	}
	return traits
}

func loadConfig(path string, log *zap.Logger) (*config.Config, error) {
	loaded, err := config.Load(path, agentTraits())
	if err != nil {
		return nil, usageError{err}
	}
	for _, warning := range loaded.Warnings {
		log.Warn("warning: " + warning)
	}
	return loaded, nil
}

// logger gives a command's log lines to standard error as bare sentences.
func (a *app) logger() *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message"})
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(sayer{a.err})), zapcore.InfoLevel))
}

type sayer struct{ display.Screen }

func (s sayer) Write(line []byte) (int, error) {
	s.Say("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// warn reports what did not stop a command.
func (a *app) warn(problem error) {
	if errors.Is(problem, exec.ErrNotFound) {
		a.err.Say("tmux is not installed, or not on PATH. reaper parks sessions that run in tmux.")
	} else if problem != nil {
		a.err.Say("warning: %v", problem)
	}
}

func printJSON[T any](to display.Screen, value T) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// become replaces reaper with a command.
func become(argv []string) error {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}

// atKeyboard reports whether standard input is a terminal.
func atKeyboard() bool { return display.On(os.Stdin).Terminal }
