package shelf

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
)

// farShelf returns a shelf on another file system than the transcript.
func farShelf(t *testing.T, content string) (s Shelf, c agent.Conversation, saved string) {
	t.Helper()
	_, c = withTranscript(t, content)
	dir, err := os.MkdirTemp("/dev/shm", "reaper-test") //nolint:usetesting // t.TempDir is on the transcript's file system
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	if os.Link(c.Transcript, filepath.Join(dir, "link")) == nil {
		t.Fatal("TMPDIR must not be in /dev/shm")
	}
	s = At(dir)
	saved, err = s.Path(c.ID, savedTranscript)
	must(t, err)
	return s, c, saved
}

func copiesBeside(t *testing.T, saved string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(filepath.Dir(saved), "*jsonl*"))
	must(t, err)
	return names
}

func TestFarShelfHoldsOneCopyMadeAfterTheExit(t *testing.T) {
	content := strings.Repeat("said\n", farCopyLimit/4)
	s, c, saved := farShelf(t, content)
	var first os.FileInfo
	for earlier := range 2 {
		size, err := s.GuardExit(c)
		must(t, err)
		if copies := copiesBeside(t, saved); len(copies) != earlier {
			t.Errorf("before the exit there are %v", copies)
		}
		content += "at exit\n"
		must(t, os.WriteFile(c.Transcript, []byte(content), 0o600))
		must(t, s.CheckExit(c, size))

		got, err := os.ReadFile(saved)
		if copies := copiesBeside(t, saved); err != nil || string(got) != content || len(copies) != 1 {
			t.Errorf("after the exit there are %v, with %d of %d bytes (%v)", copies, len(got), len(content), err)
		}
		info, err := os.Stat(saved)
		must(t, err)
		if first != nil && !os.SameFile(first, info) {
			t.Error("the second park needed room for a second copy")
		}
		first = info
	}
}

func TestFailedCopyLeavesTheGoodOne(t *testing.T) {
	for _, after := range []string{"said\n", "rewritten\n"} {
		s, c, saved := farShelf(t, "said\n")
		size, err := s.GuardExit(c)
		must(t, err)
		must(t, os.WriteFile(c.Transcript, []byte(after+strings.Repeat("x", 2<<20)), 0o600))

		var limit syscall.Rlimit
		must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
		err = s.CheckExit(c, size)
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		if err == nil {
			t.Error("nothing was said of the failure")
		}
		wantContent(t, saved, "said\n")
	}
}

func TestEarlierCopyOutlivesAShrunkTranscript(t *testing.T) {
	content := strings.Repeat("said\n", farCopyLimit/4)
	s, c, _ := farShelf(t, content)
	must(t, s.Protect(c))
	size, err := s.GuardExit(c)
	must(t, err)
	must(t, os.Truncate(c.Transcript, 5))
	err = s.CheckExit(c, size)
	if err == nil {
		t.Fatal("nothing was said of it")
	}
	_, rescued, _ := strings.Cut(err.Error(), " is in ")
	if got, _ := os.ReadFile(rescued); string(got) != content {
		t.Errorf("%d bytes were rescued: %v", len(got), err)
	}
}
