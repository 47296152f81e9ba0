// Package reaper finds idle coding-agent sessions and parks them.
//
// Every trigger takes one path: a survey gives each session its reasons to be
// left alone, a pure decision picks among the rest, and one pipeline parks them.
// Three rules outrank all else:
//
//  1. When unsure, leave it running, and say why.
//  2. Write first, type second.
//  3. Type only into what was just seen.
package reaper

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/peers"
)

// lockPatience is how long a command that acts on one session waits for a pass to end.
const lockPatience = 30 * time.Second

// Reaper acts for one user on one machine.
type Reaper struct {
	settings Settings
	agents   []agent.Agent
	shelf    shelf.Shelf
	meter    *pressure.Meter
	log      *zap.SugaredLogger
}

// New returns a Reaper for the given agents.
func New(settings Settings, agents []agent.Agent, state shelf.Shelf, log *zap.Logger) *Reaper {
	return &Reaper{
		settings: settings,
		agents:   agents,
		shelf:    state,
		meter:    pressure.NewMeter(settings.Pressure.Settings),
		log:      log.Sugar(),
	}
}

func (r *Reaper) agentNamed(name string) (agent.Agent, error) {
	for _, a := range r.agents {
		if a.Traits().Name == name {
			return a, nil
		}
	}
	return nil, fmt.Errorf("this reaper does not know the agent %q", name)
}

// lock also keeps cc-park out of the panes, where it is in use.
func (r *Reaper) lock(ctx context.Context, wait time.Duration) (unlock func(), err error) {
	return r.shelf.Lock(ctx, wait, peers.Locate(os.Getenv).CCParkLock())
}

// mayTouch reports whether the settings let reaper see the tmux server at socket.
func (r *Reaper) mayTouch(socket string) bool {
	only := r.settings.Survey.TmuxSockets
	return len(only) == 0 || slices.Contains(only, socket)
}

// note appends to the attempt log. What it tells of has happened either way.
func (r *Reaper) note(event shelf.Event) {
	event.At = time.Now()
	if err := r.shelf.Append(event); err != nil {
		r.log.Warnf("cannot write the attempt log: %v", err)
	}
}
