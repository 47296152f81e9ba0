// Package world is all that the core can see or touch, as interfaces, with the
// adapters for the real machine. The simulator supplies another set.
package world

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/model"
)

// World is one user's machine, and their choices. It never changes once it is in
// use: new settings make a new World.
type World struct {
	Terminal  Terminal
	Processes Processes
	Store     Store
	Memory    Memory
	Projects  Projects
	Growers   Growers
	// Environments is what processes inherit.
	Environments Environments
	Agents       []agent.Agent
	// Command, unless it is nil, is as in [World.CommandIn].
	Command func(envs [][]string) []string
	// Getenv reads reaper's own environment.
	Getenv func(name string) string
	Log    *zap.SugaredLogger

	// With sets these.
	Settings model.Settings
	Meter    Meter
	// unsaved holds the backoffs that could not be written, by process.
	unsaved *sync.Map
}

// Real returns the machine that reaper runs on.
func Real(settings model.Settings, agents []agent.Agent, state shelf.Shelf, log *zap.Logger) *World {
	runtimeDir := os.Getenv("XDG_RUNTIME_DIR")
	return World{
		Terminal: tmux{}, Processes: kernel{}, Store: state, Memory: kernel{}, Projects: projects{gitTimeout},
		Growers:      &growers{agents: agents, journal: brakeJournal(state.Dir(), runtimeDir)},
		Environments: environments{environ.Store{StateDir: state.Dir(), RuntimeDir: runtimeDir}},
		Agents:       agents, Getenv: os.Getenv, Log: log.Sugar(),
	}.With(settings)
}

// With returns the world under other settings.
func (w World) With(settings model.Settings) *World {
	w.Settings, w.Meter = settings, w.Memory.Meter(settings.Pressure.Settings)
	w.unsaved = cmp.Or(w.unsaved, new(sync.Map))
	return &w
}

// Agent returns the agent of that name.
func (w *World) Agent(name string) (agent.Agent, error) {
	for _, a := range w.Agents {
		if a.Traits().Name == name {
			return a, nil
		}
	}
	return nil, fmt.Errorf("this reaper does not know the agent %q", name)
}

// MayTouch reports whether the settings let reaper see the tmux server at socket.
func (w *World) MayTouch(socket string) bool {
	only := w.Settings.Survey.TmuxSockets
	return len(only) == 0 || slices.Contains(only, socket)
}

// Reaches reports whether the settings let reaper see a record's pane, if it has one.
func (w *World) Reaches(record shelf.Record) bool {
	return record.Pane == nil || w.MayTouch(record.Pane.Server.Socket)
}

// Holder returns a live process that has c open, other than those that are ours.
// Its PID is 0 if there is none.
func Holder(kind agent.Agent, c agent.Conversation, ours func(proctree.ID) bool) (proctree.ID, error) {
	holders, err := kind.Holders(c)
	for _, holder := range holders {
		if ours == nil || !ours(holder) {
			return holder, nil
		}
	}
	return proctree.ID{}, err
}

// Ending returns how the process of a record, which was running at that time, ended.
func Ending(kind agent.Agent, record shelf.Record, running time.Time) agent.Ending {
	if witness, tells := kind.(agent.Witness); tells {
		return witness.Ending(record.Conversation, record.Process, running)
	}
	return agent.EndingUnknown
}
