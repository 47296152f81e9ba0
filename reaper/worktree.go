package reaper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/worktree"
)

// newShelving begins with what earlier parks removed from dir's tree and nobody has rebuilt.
func (r *Reaper) newShelving(ctx context.Context, dir string) *shelf.Shelving {
	root := worktree.Root(ctx, dir)
	shelving := &shelf.Shelving{Worktree: root}
	for _, path := range r.toRebuild(root) {
		shelving.Removed = append(shelving.Removed, worktree.Removed{Path: path})
	}
	return shelving
}

// putAway holds the worktree of a shelved session whose agent has gone and, if
// asked, cleans it. ownShell is the shell that it ran under outside tmux.
func (p *parking) putAway(ctx context.Context, clean bool, ownShell proctree.ID) {
	shelving := p.record.Shelving
	if shelving.Worktree == "" {
		return
	}
	notes, err := p.syncWorktree(ctx, p.record)
	if err != nil {
		p.warn(fmt.Errorf("its worktree is not protected: %w", err))
	}
	if shelving.Notes = notes; !clean {
		return
	}

	if p.record.Pane != nil {
		ownShell = p.record.Pane.Shell.Process
	}
	// What the agent started takes a moment to follow it out.
	var user proctree.Process
	err = until(ctx, helperPatience, func() (free bool, err error) {
		user, err = workerIn(shelving.Worktree, ownShell)
		return user.PID == 0, err
	})
	if user.PID != 0 {
		err = fmt.Errorf("%s (pid %d) works in the tree", user.Name, user.PID)
	}
	if err != nil {
		shelving.Notes = append(shelving.Notes, "nothing was removed: "+err.Error())
		return
	}
	cleaning, err := worktree.Clean(ctx, shelving.Worktree, p.settings.Shelf.Clean)
	if err != nil {
		p.warn(err)
	}
	// What an earlier park removed may have been built, and removed, again.
	shelving.Removed = slices.DeleteFunc(shelving.Removed, func(old worktree.Removed) bool {
		return slices.ContainsFunc(cleaning.Removed, func(now worktree.Removed) bool { return now.Path == old.Path })
	})
	shelving.Removed, shelving.Notes = append(shelving.Removed, cleaning.Removed...), append(shelving.Notes, cleaning.Notes...)
}

// workerIn returns a process that works in the tree at root, if there is one
// besides shell, reaper, and a tmux or terminal that happened to be started there.
func workerIn(root string, shell proctree.ID) (proctree.Process, error) {
	table, err := proctree.Snapshot()
	if err != nil {
		return proctree.Process{}, err
	}
	self, _ := table.Get(os.Getpid())
	ours := proctree.Describe(self).Exe
	own, _ := table.Get(shell.PID)
	leader, _ := table.Get(own.Session) // its parent provides the terminal
	for _, p := range table.All() {
		if p.ID == shell || p.ID == self.ID || p.PID == leader.Parent || isTmux(p) {
			continue
		}
		if detail := proctree.Describe(p); detail.Exe != ours && worktree.WorksIn(root, detail) {
			return p, nil
		}
	}
	return proctree.Process{}, nil
}

// syncWorktree makes the lock and the notice of record's worktree match the
// sessions that are shelved there, with record as given. The caller holds the lock.
func (r *Reaper) syncWorktree(ctx context.Context, record shelf.Record) (notes []string, err error) {
	if record.Shelving == nil || record.Shelving.Worktree == "" {
		return nil, nil
	}
	root := record.Shelving.Worktree
	records, _ := r.shelf.Records() // a damaged record can hold nothing
	records = append(slices.DeleteFunc(records, func(other shelf.Record) bool { return other.ID == record.ID }), record)
	slices.SortFunc(records, func(a, b shelf.Record) int { return a.ParkedAt.Compare(b.ParkedAt) })

	var holders []worktree.Holder
	for _, other := range records {
		if other.State.Waiting() && other.Shelving != nil && other.Shelving.Worktree == root {
			stored, _ := r.storedCard(other.ID) // the notice does without
			holders = append(holders, worktree.Holder{ID: other.ID, Resume: resumeCommand(other.Launch), Card: stored.Markdown()})
		}
	}
	return worktree.Sync(ctx, root, holders)
}

// toRebuild names the directories that are still missing from the tree at
// root. Whichever session's park removed them, all that work there need them.
func (r *Reaper) toRebuild(root string) (paths []string) {
	records, _ := r.shelf.Records() // a damaged record can tell nothing
	for _, record := range records {
		if record.Shelving == nil || record.Shelving.Worktree != root {
			continue
		}
		for _, removed := range record.Shelving.Removed {
			if _, err := os.Lstat(filepath.Join(root, removed.Path)); errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, removed.Path)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// rebuildNote says what was removed when the session was shelved, or is "".
func rebuildNote(record shelf.Record) string {
	if record.Shelving == nil || len(record.Shelving.Removed) == 0 {
		return ""
	}
	var paths []string
	var freed int64
	for _, removed := range record.Shelving.Removed {
		paths, freed = append(paths, removed.Path), freed+removed.Bytes
	}
	note := "rebuild " + strings.Join(paths, ", ")
	if freed > 0 {
		note = fmt.Sprintf("freed %s of disk; %s", units.Size(freed), note)
	}
	return note
}
