package shelf

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/reaper/reaper/internal/unwritable"
)

// ErrUnwritable means that the state folder is full or read-only.
var ErrUnwritable = unwritable.Err

// spareRoots may have room when the state folder has none. They do not depend on the
// environment, which the daemon does not share with the commands.
var spareRoots = []string{"/dev/shm", "/tmp"}

func (s Shelf) spareDir(root string) string {
	return filepath.Join(root, fmt.Sprintf("reaper-%d-%.8x", os.Getuid(), sha256.Sum256([]byte(filepath.Clean(s.dir)))))
}

// private reports whether dir is this user's alone. Anyone can take a name in a spare root.
func private(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil {
		return false
	}
	stat, known := info.Sys().(*syscall.Stat_t)
	return known && int(stat.Uid) == os.Getuid() && info.Mode() == fs.ModeDir|0o700
}

// spares returns the places outside the state folder where a file may have been left.
func (s Shelf) spares(name string) (paths []string) {
	for _, root := range spareRoots {
		if dir := s.spareDir(root); private(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// replaceSomewhere replaces a file of the state folder or, if that cannot be written,
// leaves it in a spare place, where it may not outlast a restart of the machine. The
// error is the state folder's either way.
func (s Shelf) replaceSomewhere(name string, data []byte) error {
	err := replace(filepath.Join(s.dir, name), data)
	if err == nil {
		return s.removeSpares(name)
	}
	if !errors.Is(err, ErrUnwritable) {
		return err
	}
	for _, root := range spareRoots {
		dir := s.spareDir(root)
		_ = os.Mkdir(dir, 0o700) // it may be there already
		if private(dir) && replace(filepath.Join(dir, name), data) == nil {
			break
		}
	}
	return err
}

func (s Shelf) removeSpares(name string) (err error) {
	for _, path := range s.spares(name) {
		err = errors.Join(err, ignoreMissing(os.Remove(path)))
		_ = os.Remove(filepath.Dir(path)) // it goes only if it is empty
	}
	return err
}
