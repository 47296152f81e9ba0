package cards

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/worktree"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
)

// NewShelving begins with what earlier parks removed from dir's tree and nobody has rebuilt.
func NewShelving(ctx context.Context, w *world.World, dir string) *shelf.Shelving {
	root := w.Projects.Root(ctx, dir)
	shelving := &shelf.Shelving{Worktree: root}
	for _, path := range ToRebuild(w, root) {
		shelving.Removed = append(shelving.Removed, worktree.Removed{Path: path})
	}
	return shelving
}

// workerTimeout is how long what an agent started may take to follow it out.
const workerTimeout = 2 * time.Second

// PutAway holds the worktree of a shelved session whose agent has gone and, if
// asked, cleans it. ownShell is the shell that it ran under outside tmux. The
// caller has saved the record, and saves it again.
func PutAway(ctx context.Context, w *world.World, record *shelf.Record, clean bool, ownShell proctree.ID) {
	shelving := record.Shelving
	if shelving.Worktree == "" {
		return
	}
	notes, err := Sync(ctx, w, *record)
	if err != nil {
		w.Warn(record, fmt.Errorf("its worktree is not protected: %w", err))
	}
	if shelving.Notes = notes; !clean {
		return
	}

	if record.Pane != nil {
		ownShell = record.Pane.Shell.Process
	}
	var user proctree.Process
	err = world.Until(ctx, workerTimeout, func() (free bool, err error) {
		user, err = workerIn(w, shelving.Worktree, ownShell)
		return user.PID == 0, err
	})
	if user.PID != 0 {
		err = errors.New(worksThere(user))
	}
	if err != nil {
		shelving.Notes = append(shelving.Notes, "nothing was removed: "+err.Error())
		return
	}
	cleaning, err := w.Projects.Clean(ctx, shelving.Worktree, w.Settings.Shelf.Clean)
	if err != nil {
		w.Warn(record, err)
	}
	// What an earlier park removed may have been built, and removed, again.
	kept := slices.DeleteFunc(slices.Clone(shelving.Removed), func(old worktree.Removed) bool {
		return slices.ContainsFunc(cleaning.Removed, func(now worktree.Removed) bool { return now.Path == old.Path })
	})
	shelving.Removed, shelving.Notes = slices.Concat(kept, cleaning.Removed), append(shelving.Notes, cleaning.Notes...)
}

// PlanClean says what PutAway would remove from the tree at root, once the processes
// that are leaving have gone.
func PlanClean(ctx context.Context, w *world.World, root string, leaving []proctree.ID) (worktree.Cleaning, error) {
	plan, err := w.Projects.PlanClean(ctx, root, w.Settings.Shelf.Clean)
	if user, _ := workerIn(w, root, leaving...); user.PID != 0 && len(plan.Removed) > 0 {
		plan.Notes = append(plan.Notes, "nothing is removed while "+worksThere(user))
	}
	return plan, err
}

func worksThere(p proctree.Process) string {
	return fmt.Sprintf("%s (pid %d) works in the tree", p.Name, p.PID)
}

// workerIn returns a process that works in the tree at root, if there is one
// besides own, reaper, and a tmux or terminal that happened to be started there.
func workerIn(w *world.World, root string, own ...proctree.ID) (proctree.Process, error) {
	table, err := w.Processes.Snapshot()
	if err != nil {
		return proctree.Process{}, err
	}
	self, _ := table.Get(w.Processes.Self())
	ours := w.Processes.Describe(self).Exe
	var terminals []int
	for _, id := range own {
		p, _ := table.Get(id.PID)
		leader, _ := table.Get(p.Session)
		terminals = append(terminals, leader.Parent)
	}
	for _, p := range table.All() {
		if slices.Contains(own, p.ID) || p.ID == self.ID || slices.Contains(terminals, p.PID) || world.IsTmux(p) {
			continue
		}
		if detail := w.Processes.Describe(p); detail.Exe != ours && worktree.WorksIn(root, detail) {
			return p, nil
		}
	}
	return proctree.Process{}, nil
}

// Sync makes the lock and the notice of a record's worktree match the sessions
// that are on the shelf there, as their records stand.
func Sync(ctx context.Context, w *world.World, record shelf.Record) (notes []string, err error) {
	err = inWorktree(ctx, w, record, func(root string) error {
		notes, err = hold(ctx, w, root, record)
		return err
	})
	return notes, err
}

// Release saves the record of a session that leaves the shelf. It lets go of the
// worktree first, since nothing would once the record is saved.
func Release(ctx context.Context, w *world.World, record *shelf.Record) error {
	if !hasWorktree(*record) {
		return w.Save(record)
	}
	return inWorktree(ctx, w, *record, func(root string) error {
		if _, err := hold(ctx, w, root, *record); err != nil {
			w.Log.Warnf("%s: %v", model.Name(*record), err)
		}
		return w.Save(record)
	})
}

func hasWorktree(record shelf.Record) bool {
	return record.Shelving != nil && record.Shelving.Worktree != ""
}

// inWorktree has the sessions that share a tree take turns there.
func inWorktree(ctx context.Context, w *world.World, record shelf.Record, do func(root string) error) error {
	if !hasWorktree(record) {
		return nil
	}
	root := record.Shelving.Worktree
	unlock, err := w.Lock(ctx, fmt.Sprintf("worktree-%08x", crc32.ChecksumIEEE([]byte(root))), world.LockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	return do(root)
}

func hold(ctx context.Context, w *world.World, root string, record shelf.Record) (notes []string, err error) {
	records, _ := w.Store.Records() // a damaged record can hold nothing
	records = append(slices.DeleteFunc(records, func(other shelf.Record) bool { return other.ID == record.ID }), record)
	slices.SortFunc(records, func(a, b shelf.Record) int { return a.ParkedAt.Compare(b.ParkedAt) })
	var holders []worktree.Holder
	for _, other := range records {
		if !other.State.Archived() && model.HasExited(other) && other.Shelving != nil && other.Shelving.Worktree == root {
			stored, _ := w.Card(other.ID) // the notice does without
			holders = append(holders, worktree.Holder{ID: other.ID, Resume: model.ResumeCommand(other.Launch), Card: stored.Markdown()})
		}
	}
	return w.Projects.Hold(ctx, root, holders)
}

// ToRebuild names the directories that are still missing from the tree at
// root. Whichever session's park removed them, all that work there need them.
func ToRebuild(w *world.World, root string) (paths []string) {
	records, _ := w.Store.Records() // a damaged record can tell nothing
	for _, record := range records {
		if record.Shelving == nil || record.Shelving.Worktree != root {
			continue
		}
		for _, removed := range record.Shelving.Removed {
			if _, err := w.Projects.Stat(filepath.Join(root, removed.Path)); errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, removed.Path)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
