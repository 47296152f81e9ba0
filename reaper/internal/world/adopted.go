package world

import (
	"slices"

	"github.com/reaper/reaper/pkg/proctree"
)

// Adopted takes a process whose parent is in another session, as init and every
// subreaper are. A pane's first process has such a parent too, and is left out.
func (kernel) Adopted(table *proctree.Table) []proctree.Process {
	if panesOnly() {
		return nil
	}
	return slices.DeleteFunc(table.All(), func(p proctree.Process) bool {
		parent, alive := table.Get(p.Parent)
		return !p.Mine || alive && (parent.Session == p.Session && parent.PID != 1 || IsTmux(parent))
	})
}
