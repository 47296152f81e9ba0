package reaper

import (
	"context"

	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/orphans"
)

type (
	// OrphanSettings govern what dead sessions leave running.
	OrphanSettings = model.OrphanSettings
	// Orphan is one process that a dead session left.
	Orphan = model.Orphan
	// OrphanEnding is what came of ending one.
	OrphanEnding = orphans.Ending
)

// Orphans returns what dead sessions have left running, and changes nothing.
func (r *Reaper) Orphans(ctx context.Context) ([]Orphan, error) { return orphans.List(ctx, r.w) }

// EndOrphans sends SIGTERM to the orphans that have these pids, and SIGKILL to any
// that outlasts it. If one of the pids is no orphan's, it ends none.
func (r *Reaper) EndOrphans(ctx context.Context, pids []int) ([]OrphanEnding, error) {
	return orphans.End(ctx, r.w, pids)
}
