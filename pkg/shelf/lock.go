package shelf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/reaper/reaper/internal/unwritable"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("another pass holds the lock")

const lockRetry = 20 * time.Millisecond

// lockFile is one file to lock.
type lockFile struct {
	path   string
	shared bool
	// transient files are removed by whoever lets go of them.
	transient bool
}

// Lock keeps every reaper from changing any pane or record, waiting so long for
// those that are. It also takes the locks of other tools at the given paths, where
// their folders exist.
func (s Shelf) Lock(ctx context.Context, wait time.Duration, others ...string) (unlock func(), err error) {
	return s.lock(ctx, wait, s.wholeShelf(false, others)...)
}

// LockSession takes the lock that a change to one session's pane or record needs.
// It excludes whoever takes Lock or one of the others, and no other session.
func (s Shelf) LockSession(ctx context.Context, id string, wait time.Duration, others ...string) (unlock func(), err error) {
	if !validID(id) {
		return nil, fmt.Errorf("%q is not a session id", id)
	}
	own := lockFile{path: filepath.Join(s.dir, id+".lock"), transient: true}
	return s.lock(ctx, wait, append(s.wholeShelf(true, others), own)...)
}

func (s Shelf) wholeShelf(shared bool, others []string) []lockFile {
	files := []lockFile{{path: filepath.Join(s.dir, "pass.lock"), shared: shared}}
	for _, path := range others {
		if info, err := os.Stat(filepath.Dir(path)); err == nil && info.IsDir() {
			files = append(files, lockFile{path: path, shared: shared})
		}
	}
	return files
}

func (s Shelf) daemonLock() string { return filepath.Join(s.dir, "daemon.lock") }

// LockDaemon takes the lock that a daemon holds for as long as it runs.
func (s Shelf) LockDaemon(ctx context.Context) (unlock func(), err error) {
	unlock, _, err = s.Claim(ctx)
	return unlock, err
}

// Claim is LockDaemon for one that may outlast the state folder. Part of its lock lies
// beside that folder, and renew takes the rest again if the folder has been deleted.
func (s Shelf) Claim(ctx context.Context) (unlock func(), renew func() (deleted bool, err error), err error) {
	dir := filepath.Clean(s.dir)
	beside, err := s.lock(ctx, 0, lockFile{path: filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".lock"), transient: true})
	if errors.Is(err, ErrLocked) {
		return nil, nil, err
	} else if err != nil {
		beside = func() {} // a folder that cannot be written keeps the state folder from being deleted, too
	}
	inside, err := s.take(ctx, 0, lockFile{path: s.daemonLock()})
	if err != nil {
		beside()
		return nil, nil, err
	}
	renew = func() (bool, error) {
		if isAt(inside.Stat, inside.Path()) {
			return false, nil
		}
		again, err := s.take(ctx, 0, lockFile{path: s.daemonLock()})
		if err == nil {
			err, inside = inside.Close(), again
		}
		return true, err
	}
	return func() {
		_ = inside.Close() // closing the file releases the lock whatever else fails
		beside()
	}, renew, nil
}

// LockCard keeps two writers from paying for the same session's card.
func (s Shelf) LockCard(ctx context.Context, id string, wait time.Duration) (unlock func(), err error) {
	path, err := s.Path(id, "card.lock")
	if err != nil {
		return nil, err
	}
	return s.lock(ctx, wait, lockFile{path: path})
}

func (s Shelf) lock(ctx context.Context, wait time.Duration, files ...lockFile) (func(), error) {
	deadline := time.Now().Add(wait)
	var held []*flock.Flock
	unlock := func() {
		for i, lock := range held {
			if files[i].transient && isAt(lock.Stat, lock.Path()) {
				_ = os.Remove(lock.Path()) // one that stays is used again
			}
			_ = lock.Close() // closing the file releases the lock whatever else fails
		}
	}
	for _, file := range files {
		lock, err := s.take(ctx, time.Until(deadline), file)
		if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, lock)
	}
	return unlock, nil
}

func (s Shelf) take(ctx context.Context, wait time.Duration, file lockFile) (*flock.Flock, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, unwritable.Wrap(s.dir, err)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	// Opening a pipe would otherwise wait for its writer, past any deadline or signal.
	lock := flock.New(file.path, flock.SetPermissions(0o600), flock.SetFlag(os.O_CREATE|os.O_RDONLY|syscall.O_NONBLOCK))
	try, keepTrying := lock.TryLock, lock.TryLockContext
	if file.shared {
		try, keepTrying = lock.TryRLock, lock.TryRLockContext
	}
	for {
		locked, err := try()
		if !locked && err == nil {
			locked, err = keepTrying(ctx, lockRetry)
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return nil, fmt.Errorf("%w (%s)", ErrLocked, file.path)
		case !locked:
			return nil, unwritable.Wrap(file.path, err)
		// Its last holder may have removed the file between the open and the lock.
		case !file.transient || isAt(lock.Stat, file.path):
			return lock, nil
		}
		if err := lock.Close(); err != nil {
			return nil, err
		}
	}
}

// isAt reports whether an open file is still the one at path.
func isAt(stat func() (os.FileInfo, error), path string) bool {
	open, err := stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(open, named)
}
