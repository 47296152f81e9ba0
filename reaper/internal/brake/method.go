package brake

import (
	"slices"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/world"
)

// MethodFor returns how a command in a pane would be paused, were it to grow now.
func MethodFor(machine world.Growers, table *proctree.Table, pane Pane) Method {
	dir, _ := machine.PaneScope(pane.Root)
	switch {
	case dir != "" && !slices.ContainsFunc(table.Tree(pane.Root), func(p proctree.Process) bool { return machine.Role(p) != world.Ordinary }):
		return Freezer
	case machine.CanTrace():
		return Tracing
	}
	return Signals
}
