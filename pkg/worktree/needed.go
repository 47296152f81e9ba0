package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/reaper/reaper/pkg/proctree"
)

// spareNeeded takes out of plan each directory that a process uses, or that a
// symlink in any working tree of the repository leads to.
func (t tree) spareNeeded(ctx context.Context, plan *Cleaning) error {
	if len(plan.Removed) == 0 {
		return nil
	}
	links, err := t.linksIn(ctx)
	if err != nil {
		return err
	}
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

// symlink is one that leads into, or through, the tree being cleaned.
type symlink struct {
	path    string
	targets []string
	foreign bool // it is in another working tree
}

// leadsTo also counts another tree's link to a folder above dir, since that tree has no dir of its own.
func (l symlink) leadsTo(dir string) bool {
	return slices.ContainsFunc(l.targets, func(target string) bool { return inside(target, dir) || l.foreign && inside(dir, target) })
}

// worktreeRecord finds the paths that "git worktree list --porcelain" gives. Before git 2.36 it has no -z.
var worktreeRecord = regexp.MustCompile(`(?ms)^worktree (.*?)\n(?:HEAD [0-9a-f]+|bare)$`)

// linksIn returns the symlinks that lead into t, from every working tree of its repository.
func (t tree) linksIn(ctx context.Context) ([]symlink, error) {
	list, err := git(ctx, t.root, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	roots := []string{t.root}
	for _, record := range worktreeRecord.FindAllStringSubmatch(list, -1) {
		if root, err := filepath.EvalSymlinks(record[1]); err == nil && root != t.commonDir && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	var links []symlink
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
				// What this user cannot open, as a container's volume, holds no link of theirs.
			case err != nil:
				return err
			case entry.IsDir() && (entry.Name() == ".git" || path != root && slices.Contains(roots, path)):
				return fs.SkipDir
			case entry.Type() == fs.ModeSymlink:
				targets := slices.DeleteFunc(targetsOf(path), func(target string) bool { return !inside(target, t.root) })
				if len(targets) > 0 {
					links = append(links, symlink{path, targets, root != t.root})
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return links, nil
}

// targetsOf returns where a symlink leads, first and in the end. The two differ
// for a link to .venv/bin/python, which is itself a link to the system's.
func targetsOf(link string) (targets []string) {
	first, err := os.Readlink(link)
	if err != nil {
		return nil
	}
	if !filepath.IsAbs(first) {
		first = filepath.Join(filepath.Dir(link), first)
	}
	first = filepath.Clean(first)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(first)); err == nil {
		targets = append(targets, filepath.Join(dir, filepath.Base(first)))
	}
	if last, err := filepath.EvalSymlinks(link); err == nil {
		targets = append(targets, last)
	}
	return append(targets, first)
}
