package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reaper/reaper/pkg/proctree"
)

// spareNeeded takes out of plan each directory that a process uses, or that a
// symlink leads to, from any working tree of the repository or from its neighbours.
func (t tree) spareNeeded(ctx context.Context, plan *Cleaning) error {
	if len(plan.Removed) == 0 {
		return nil
	}
	links, err := t.linksIn(ctx)
	if err != nil {
		return err
	}
	links = append(links, t.linksNear(plan.Removed)...)
	// Processes change the fastest, so they are looked at last.
	if err := t.spareInUse(ctx, plan); err != nil {
		return err
	}
	// A link that goes with its own directory needs nothing, but to keep one directory is to keep its links.
	for count := -1; count != len(plan.Removed); {
		count = len(plan.Removed)
		for _, dir := range slices.Clone(plan.Removed) {
			at := slices.IndexFunc(links, func(l symlink) bool {
				from, _ := filepath.Rel(t.root, l.path) // both are absolute
				return l.leadsTo(filepath.Join(t.root, dir.Path)) && !plan.removes(from)
			})
			if at >= 0 {
				plan.keep(dir.Path, objection(fmt.Sprintf("%q links to it", links[at].path)))
			}
		}
	}
	return nil
}

func (t tree) spareInUse(ctx context.Context, plan *Cleaning) error {
	table, err := proctree.Snapshot()
	if err != nil {
		return err
	}
	for _, p := range table.All() {
		// A process may have gone, or be another user's and hide its files.
		open, _ := p.OpenFiles()
		detail := proctree.Describe(p)
		t.spareFor(p.PID, append(open, detail.Dir, detail.Exe), plan)
	}
	mapped, err := mappedFiles(ctx)
	for pid, paths := range mapped {
		t.spareFor(pid, paths, plan)
	}
	return err
}

func (t tree) spareFor(pid int, paths []string, plan *Cleaning) {
	for _, dir := range slices.Clone(plan.Removed) {
		full := filepath.Join(t.root, dir.Path)
		if slices.ContainsFunc(paths, func(path string) bool { return inside(path, full) }) {
			plan.keep(dir.Path, objection(fmt.Sprintf("process %d is using it", pid)))
		}
	}
}
