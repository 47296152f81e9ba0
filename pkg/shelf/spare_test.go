package shelf

import (
	"errors"
	"os"
	"testing"
	"time"
)

// unwritableShelf is one that not even root can make, with a spare root of its own.
func unwritableShelf(t *testing.T) Shelf {
	t.Helper()
	usual := spareRoots
	t.Cleanup(func() { spareRoots = usual })
	spareRoots = []string{t.TempDir()}
	return At("/sys/reaper")
}

func TestThePauseAndTheSnapshotNeedNoStateFolder(t *testing.T) {
	s, at := unwritableShelf(t), time.Now()
	if err := s.SetPaused(true); !errors.Is(err, ErrUnwritable) || !s.Paused() {
		t.Errorf("paused is %v, after %v", s.Paused(), err)
	}
	if err := s.Publish(Snapshot{At: at}); !errors.Is(err, ErrUnwritable) || !s.Snapshot().At.Equal(at) {
		t.Errorf("the snapshot is %+v, after %v", s.Snapshot(), err)
	}
	if must(t, s.SetPaused(false)); s.Paused() {
		t.Error("it is still paused")
	}
}

func TestASpareFolderThatOthersCanWriteIsNotUsed(t *testing.T) {
	s := unwritableShelf(t)
	_ = s.SetPaused(true)
	must(t, os.Chmod(s.spareDir(spareRoots[0]), 0o777))
	if s.Paused() {
		t.Error("anyone could have paused it")
	}
}
