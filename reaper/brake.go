package reaper

import (
	"go.uber.org/zap"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/pause"
	"github.com/reaper/reaper/reaper/internal/world"
)

// LastResort says what becomes of a growing command that parking cannot make room for.
type LastResort = model.LastResort

// The last resorts.
const (
	LastResortOff = model.LastResortOff
	LastResortEnd = model.LastResortEnd
)

// GuardBrake is all that the command in DaemonOptions.BrakeGuard may do before it
// exits. It undoes the daemon's pauses should the daemon die, stop or hang.
func GuardBrake() error { return pause.Guard() }

// ReleaseBrake lets go of what a daemon left paused, which happens only if its guard was killed with it.
func ReleaseBrake(state shelf.Shelf) error {
	return world.Real(model.Settings{}, nil, state, zap.NewNop()).Growers.Pauser(nil).Recover()
}
