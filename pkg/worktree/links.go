package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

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
				if targets := t.targetsOf(path); len(targets) > 0 {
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

// linksNear returns the symlinks into t from the places outside its repository
// where people put them: among their programs, and in place of the same
// directories in the projects beside it. No search could find all.
func (t tree) linksNear(dirs []Removed) (links []symlink) {
	home, _ := os.UserHomeDir() // without one, the folders below are relative, and passed over
	var paths []string
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), filepath.Join(home, "bin"), filepath.Join(home, ".local/bin")) {
		paths = append(paths, entriesOf(folder)...)
	}
	for _, project := range entriesOf(filepath.Dir(t.root)) {
		for _, dir := range dirs {
			paths = append(paths, filepath.Join(project, dir.Path))
		}
	}
	for _, path := range paths {
		// The link's own folder may be reached through a link, and lie in t.
		if targets := t.targetsOf(path); len(targets) > 0 && !inside(physicalPath(path), t.root) {
			links = append(links, symlink{path: path, targets: targets})
		}
	}
	return links
}

// entriesOf returns the paths in an absolute folder. One that this user cannot list holds no link of theirs.
func entriesOf(folder string) (paths []string) {
	if !filepath.IsAbs(folder) {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(folder, entry.Name()))
	}
	return paths
}

// physicalPath resolves the links in all but the last part of path, if it can.
func physicalPath(path string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// targetsOf returns where in t a symlink leads, first and in the end. The two differ
// for a link to .venv/bin/python, which is itself a link to the system's.
func (t tree) targetsOf(link string) []string {
	first, err := os.Readlink(link)
	if err != nil {
		return nil
	}
	if !filepath.IsAbs(first) {
		first = filepath.Join(filepath.Dir(link), first)
	}
	first = filepath.Clean(first)
	targets := []string{first, physicalPath(first)}
	if last, err := filepath.EvalSymlinks(link); err == nil {
		targets = append(targets, last)
	}
	return slices.DeleteFunc(targets, func(target string) bool { return !inside(target, t.root) })
}
