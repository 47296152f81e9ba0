package world

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/model"
)

// Environments is what processes inherit, and where that is kept while their
// sessions are parked. Package environ gives each call's contract.
type Environments interface {
	Attributes(pid int) *environ.Attributes
	Sandbox(pid, outside int) string
	LookPath(program string, env []string) string
	// Script returns the text of a shell script.
	Script(path string) (string, error)

	Has(key string) bool
	Save(ctx context.Context, key string, e environ.Environment, socket string) error
	Load(ctx context.Context, key string) (environ.Environment, error)
	Forget(ctx context.Context, key string) error
	Keys(before time.Time) []string
}

// Cap returns the innermost cgroup that limits the memory of group, or "". It does
// so whatever pressure.source says.
func (w *World) Cap(group pressure.Group) (name string) {
	if group == "" {
		return ""
	}
	scopes, _ := w.Memory.Meter(pressure.Settings{Source: pressure.SourceCgroup}).Read([]pressure.Group{group}, 0) // no reading, no cap
	for _, scope := range scopes {
		if scope.Kind == pressure.Cgroup && len(scope.Name) > len(name) {
			name = scope.Name
		}
	}
	return name
}

// SaveEnvironment stores what a live session would need to be started again as it was.
func (w *World) SaveEnvironment(ctx context.Context, s *model.Live) error {
	e := environ.Capture(s.Origin.Env, s.Withheld, w.Environments.Attributes(s.Origin.PID))
	socket := ""
	if e.Cap = w.Cap(w.Memory.GroupOf(s.Origin.PID)); s.Pane != nil {
		socket = s.Pane.Server.Socket
	}
	return w.Environments.Save(ctx, s.Launch.Environment, e, socket)
}

// Environment returns what is stored for a launch. With an error, or for a launch
// that has none, it is one that restores nothing.
func (w *World) Environment(ctx context.Context, launch agent.Launch) (environ.Environment, error) {
	if launch.Environment == "" {
		return environ.Environment{}, nil
	}
	e, err := w.Environments.Load(ctx, launch.Environment)
	if errors.Is(err, os.ErrNotExist) {
		err = errors.New("its environment is no longer on record")
	}
	return e, err
}

// CommandIn returns the words that run this same reaper in a shell that may have any
// of these environments, or nil if reaper is not a command.
func (w *World) CommandIn(envs ...[]string) []string {
	if w.Command == nil {
		return nil
	}
	return w.Command(slices.DeleteFunc(envs, func(env []string) bool { return len(env) == 0 }))
}

// environments is the real Environments.
type environments struct{ environ.Store }

func (environments) Attributes(pid int) *environ.Attributes { return environ.ReadAttributes(pid) }
func (environments) Sandbox(pid, outside int) string        { return environ.Sandbox(pid, outside) }

func (environments) LookPath(program string, env []string) string {
	return environ.LookPath(program, env)
}

const maxScript = 256 << 10

func (environments) Script(path string) (string, error) {
	text, err := bounded.ReadFile(path, maxScript)
	return string(text), err
}
