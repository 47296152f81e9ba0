package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reaper/reaper/pkg/proctree"
)

// Removed is a directory that must be rebuilt.
type Removed struct {
	// Path is relative to the root of the working tree.
	Path string `json:"path"`
	// Bytes is the disk space freed. A file with a hard link elsewhere frees none.
	Bytes int64 `json:"bytes"`
}

// Cleaning is what Clean did, or what PlanClean found that it would do.
type Cleaning struct {
	Removed []Removed
	// Notes say, for the user, why an ignored directory with a listed name was kept.
	Notes []string
}

// Clean removes the directories that [PlanClean] finds.
//
// The caller must first see that no process WorksIn the tree. Clean goes on past
// a failure, so its result counts even when there is an error.
func Clean(ctx context.Context, root string, names []string) (Cleaning, error) {
	done, err := PlanClean(ctx, root, names)
	failures := []error{err}
	for i, dir := range done.Removed {
		if err := removeAll(root, dir.Path); err != nil {
			// What is half removed needs rebuilding too.
			left, _ := measure(ctx, root, filepath.Join(root, dir.Path))
			done.Removed[i].Bytes -= left
			failures = append(failures, fmt.Errorf("cleaning %s: %w", dir.Path, err))
		}
	}
	return done, errors.Join(failures...)
}

func removeAll(root, dir string) error {
	within, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer within.Close()
	return within.RemoveAll(dir)
}

// PlanClean changes nothing. It finds the directories under root that have one of
// names, such as "node_modules" or "vendor/bundle", that git ignores, and that a
// tool is known to have made. It leaves out any that is in use or linked to, or
// that holds a key, an env file, a tracked file, a repository or a mount point.
// It goes on past a directory that it cannot judge, and leaves that out too.
func PlanClean(ctx context.Context, root string, names []string) (Cleaning, error) {
	var plan Cleaning
	if root == "" {
		return plan, nil
	}
	t, err := open(ctx, root)
	if err != nil {
		return plan, err
	}
	ignored, err := git(ctx, t.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return plan, err
	}
	var failures []error
	for _, entry := range records(ignored) {
		// git marks a directory with a slash, and a symlink to one without.
		dir, isDir := strings.CutSuffix(entry, "/")
		if !isDir || !named(dir, names) || plan.removes(dir) {
			continue
		}
		size, err := t.vet(ctx, dir)
		if why, ok := errors.AsType[objection](err); ok {
			plan.keep(dir, why)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("cleaning %s: %w", dir, err))
		} else {
			plan.Removed = append(plan.Removed, Removed{Path: dir, Bytes: size})
		}
	}
	if err := t.spareNeeded(ctx, &plan); err != nil {
		return Cleaning{Notes: plan.Notes}, fmt.Errorf("nothing is cleaned, since it may be needed: %w", err)
	}
	return plan, errors.Join(failures...)
}

// removes reports whether path, which is relative to the root, goes with one of c's directories.
func (c *Cleaning) removes(path string) bool {
	return slices.ContainsFunc(c.Removed, func(dir Removed) bool { return inside(path, dir.Path) })
}

func (c *Cleaning) keep(dir string, why objection) {
	c.Removed = slices.DeleteFunc(c.Removed, func(r Removed) bool { return r.Path == dir })
	c.Notes = append(c.Notes, fmt.Sprintf("%q is kept: %s", dir, why))
}

// inside reports whether path is dir, or lies below it.
func inside(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

func named(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix("/"+dir, path.Clean("/"+name)) })
}

// objection is a reason to keep a directory.
type objection string

func (o objection) Error() string { return string(o) }

// vet returns the space that removing dir would free, or an objection.
func (t tree) vet(ctx context.Context, dir string) (int64, error) {
	full := filepath.Join(t.root, dir)
	if resolved, err := filepath.EvalSymlinks(full); err != nil {
		return 0, err
	} else if resolved != full {
		return 0, objection("its path goes through a symlink")
	}
	// git also lists a plain folder in which each file happens to be ignored, such
	// as a target/ with only a .env in it. Asking about a new file there leaves
	// those out, and still takes in a folder that ignores itself from within, as a
	// .venv does. Asking about "dir/" would not: a blank CRLF line matches that.
	if ignored, err := gitAgrees(ctx, t.root, "check-ignore", "--quiet", "--no-index", "./"+dir+"/reaper.probe"); err != nil {
		return 0, err
	} else if !ignored {
		return 0, objection("git ignores what is in it, but not the directory")
	}
	if tracked, err := t.tracks(ctx, dir); err != nil {
		return 0, err
	} else if tracked {
		return 0, objection("it holds a tracked file")
	}
	if !madeByTool(full) {
		return 0, objection("nothing shows that a tool made it, such as a manifest beside it or a CACHEDIR.TAG in it")
	}
	size, err := measure(ctx, t.root, full)
	if err != nil {
		return 0, err
	}
	return size, objectToSecrets(ctx, full)
}

// measure adds up the space under dir, and objects to whatever no build made.
func measure(ctx context.Context, root, dir string) (int64, error) {
	var top syscall.Stat_t
	if err := syscall.Stat(root, &top); err != nil {
		return 0, err
	}
	var size int64
	linksSeen := map[uint64]int{} // by inode
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if marksRepository(path) {
			return objection("it holds a repository")
		}
		var stat syscall.Stat_t
		if err := syscall.Lstat(path, &stat); err != nil {
			return &fs.PathError{Op: "lstat", Path: path, Err: err}
		}
		// Only directories are compared: on overlayfs a file reports its layer's device.
		if entry.IsDir() && (stat.Dev != top.Dev || mountedOn(path)) {
			return objection("it holds a mount point")
		}
		if !entry.IsDir() && stat.Nlink > 1 {
			if linksSeen[stat.Ino]++; linksSeen[stat.Ino] < int(stat.Nlink) {
				return nil
			}
		}
		size += stat.Blocks * 512
		return nil
	})
	return size, err
}

func marksRepository(path string) bool {
	switch filepath.Base(path) {
	case ".git", ".hg", ".jj", ".svn":
		return true
	case "HEAD": // of a bare repository, if it has these beside it
		_, errObjects := os.Lstat(filepath.Join(filepath.Dir(path), "objects"))
		_, errRefs := os.Lstat(filepath.Join(filepath.Dir(path), "refs"))
		return errObjects == nil && errRefs == nil
	}
	return false
}

// WorksIn reports whether p may be using the tree at root, as State gives it: its
// directory or its program is in there, or it was given a path in there. An
// interpreter keeps no script open, so that path is all that shows.
func WorksIn(root string, p proctree.Detail) bool {
	if root == "" {
		return false
	}
	return inside(p.Dir, root) || inside(p.Exe, root) || slices.ContainsFunc(givenPaths(p), func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Dir, path)
		}
		return inside(path, root) || p.Mine && filepath.IsAbs(path) && inside(physicalPath(path), root)
	})
}

// searchPaths has, by the start of an interpreter's name, the variables that say
// where it finds code. Any other process has merely inherited them.
var searchPaths = map[string][]string{
	"python": {"VIRTUAL_ENV", "PYTHONPATH"},
	"node":   {"NODE_PATH"},
	"java":   {"CLASSPATH"},
}

// givenPaths returns what looks like a path in p's arguments and search paths.
func givenPaths(p proctree.Detail) (paths []string) {
	words := slices.Clone(p.Argv)
	for interpreter, names := range searchPaths {
		if strings.HasPrefix(strings.ToLower(filepath.Base(p.Exe)), interpreter) {
			for _, name := range names {
				words = append(words, p.Getenv(name))
			}
		}
	}
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		paths = append(append(paths, word, value), filepath.SplitList(cmp.Or(value, word))...)
	}
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !strings.Contains(path, "/") })
}
