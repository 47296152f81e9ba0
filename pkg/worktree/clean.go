package worktree

import (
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

// Cleaning is what Clean did.
type Cleaning struct {
	Removed []Removed
	// Notes say, for the user, why an ignored directory with a listed name was kept.
	Notes []string
}

// Clean removes the directories under root that have one of names, such as
// "node_modules" or "vendor/bundle", and that git ignores. It keeps any that holds
// a tracked file, a repository or a mount point, and follows no symlink.
//
// The caller must first see that no process WorksIn the tree. Clean goes on past
// a failure, so its result counts even when there is an error.
func Clean(ctx context.Context, root string, names []string) (Cleaning, error) {
	var done Cleaning
	if root == "" {
		return done, nil
	}
	t, err := open(ctx, root)
	if err != nil {
		return done, err
	}
	ignored, err := git(ctx, t.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return done, err
	}
	var failures []error
	for _, entry := range records(ignored) {
		// git marks a directory with a slash, and a symlink to one without.
		if dir, ok := strings.CutSuffix(entry, "/"); ok && named(dir, names) {
			if err := t.clean(ctx, dir, &done); err != nil {
				failures = append(failures, fmt.Errorf("cleaning %s: %w", dir, err))
			}
		}
	}
	return done, errors.Join(failures...)
}

func named(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix("/"+dir, path.Clean("/"+name)) })
}

// objection is a reason to keep a directory.
type objection string

func (o objection) Error() string { return string(o) }

func (t tree) clean(ctx context.Context, dir string, done *Cleaning) error {
	full := filepath.Join(t.root, dir)
	if _, err := os.Lstat(full); errors.Is(err, fs.ErrNotExist) {
		return nil // it went with a directory above it
	}
	size, err := t.vet(ctx, dir)
	if why, ok := errors.AsType[objection](err); ok {
		done.Notes = append(done.Notes, fmt.Sprintf("%q is kept: %s", dir, why))
		return nil
	} else if err != nil {
		return err
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err = root.RemoveAll(dir); err != nil {
		// What is half removed needs rebuilding too.
		left, _ := t.measure(ctx, full)
		size -= left
	}
	done.Removed = append(done.Removed, Removed{Path: dir, Bytes: size})
	return err
}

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
	return t.measure(ctx, full)
}

// measure adds up the space under dir, and objects to whatever no build made.
func (t tree) measure(ctx context.Context, dir string) (int64, error) {
	var top syscall.Stat_t
	if err := syscall.Stat(t.root, &top); err != nil {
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

// WorksIn reports whether p may be using the tree at root, as State gives it:
// its directory or its program is in there, or an argument names a path in there.
func WorksIn(root string, p proctree.Detail) bool {
	if root == "" {
		return false
	}
	inside := func(path string) bool { return strings.HasPrefix(path+"/", strings.TrimSuffix(root, "/")+"/") }
	return inside(p.Dir) || inside(p.Exe) || slices.ContainsFunc(p.Argv, func(arg string) bool {
		_, value, _ := strings.Cut(arg, "=")
		return inside(arg) || inside(value)
	})
}
