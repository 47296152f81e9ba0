package shelf

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func wantLocked(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, ErrLocked) {
		t.Errorf("%s gives %v", what, err)
	}
}

func TestASessionsLockHoldsUpNoOtherSession(t *testing.T) {
	s, peer := At(t.TempDir()), filepath.Join(t.TempDir(), "park.lock")
	unlock, err := s.LockSession(t.Context(), "a", 0, peer)
	must(t, err)
	unlockOther, err := s.LockSession(t.Context(), "b", 0, peer)
	must(t, err)
	unlockOther()

	_, err = s.LockSession(t.Context(), "a", 0)
	wantLocked(t, "the same session", err)
	_, err = s.Lock(t.Context(), 0)
	wantLocked(t, "a reaper that locks the whole shelf", err)
	_, err = At(t.TempDir()).Lock(t.Context(), 0, peer)
	wantLocked(t, "the peer", err)

	if unlock(); !missing(filepath.Join(s.dir, "a.lock")) {
		t.Error("a lock file is left for each session")
	}
	unlock, err = s.Lock(t.Context(), 0)
	must(t, err)
	defer unlock()
	_, err = s.LockSession(t.Context(), "a", 0)
	wantLocked(t, "a session under the whole shelf's lock", err)
}

func TestADaemonsClaimOutlastsTheStateFolder(t *testing.T) {
	s := At(filepath.Join(t.TempDir(), "state"))
	unlock, renew, err := s.Claim(t.Context())
	must(t, err)
	must(t, os.RemoveAll(s.dir))
	_, _, err = s.Claim(t.Context())
	wantLocked(t, "a second daemon", err)

	for _, want := range []bool{true, false} {
		if deleted, err := renew(); deleted != want || err != nil {
			t.Errorf("renew gives %v, %v", deleted, err)
		}
	}
	_, err = s.lock(t.Context(), 0, lockFile{path: s.daemonLock()})
	wantLocked(t, "a daemon that knows only the inner lock", err)

	unlock()
	unlock, err = s.LockDaemon(t.Context())
	must(t, err)
	unlock()
}

func TestALockDoesNotWaitForAPipesWriter(t *testing.T) {
	s := At(t.TempDir())
	must(t, syscall.Mkfifo(filepath.Join(s.dir, "pass.lock"), 0o600))
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		if unlock, err := s.LockSession(t.Context(), "a", 0); err == nil { // macOS locks no pipe
			unlock()
		}
	}()
	select {
	case <-returned:
	case <-time.After(10 * time.Second):
		t.Error("it hangs")
	}
}
