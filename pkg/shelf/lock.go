package shelf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("another pass holds the lock")

const lockRetry = 20 * time.Millisecond

// Lock takes the lock that every change to a pane or a record needs, waiting so
// long for it. It also takes the locks of other tools at the given paths, where
// their folders exist.
func (s Shelf) Lock(ctx context.Context, wait time.Duration, others ...string) (unlock func(), err error) {
	paths := []string{filepath.Join(s.dir, "pass.lock")}
	for _, path := range others {
		if info, err := os.Stat(filepath.Dir(path)); err == nil && info.IsDir() {
			paths = append(paths, path)
		}
	}
	return s.lock(ctx, wait, paths...)
}

// LockDaemon takes the lock that a daemon holds for as long as it runs.
func (s Shelf) LockDaemon(ctx context.Context) (unlock func(), err error) {
	return s.lock(ctx, 0, filepath.Join(s.dir, "daemon.lock"))
}

// LockCard keeps two writers from paying for the same session's card.
func (s Shelf) LockCard(ctx context.Context, id string, wait time.Duration) (unlock func(), err error) {
	path, err := s.Path(id, "card.lock")
	if err != nil {
		return nil, err
	}
	return s.lock(ctx, wait, path)
}

func (s Shelf) lock(ctx context.Context, wait time.Duration, paths ...string) (func(), error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()

	var held []*flock.Flock
	unlock := func() {
		for _, lock := range held {
			_ = lock.Close() // closing the file releases the lock whatever else fails
		}
	}
	for _, path := range paths {
		lock := flock.New(path, flock.SetPermissions(0o600))
		locked, err := lock.TryLock()
		if !locked && err == nil {
			locked, err = lock.TryLockContext(waiting, lockRetry)
		}
		if !locked {
			unlock()
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("%w (%s)", ErrLocked, path)
			}
			return nil, err
		}
		held = append(held, lock)
	}
	return unlock, nil
}
