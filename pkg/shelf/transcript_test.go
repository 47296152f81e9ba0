package shelf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

func withTranscript(t *testing.T, content string) (Shelf, agent.Conversation) {
	t.Helper()
	c := agent.Conversation{ID: "id", Transcript: filepath.Join(t.TempDir(), "id.jsonl")}
	must(t, os.WriteFile(c.Transcript, []byte(content), 0o600))
	return At(t.TempDir()), c
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestSweptTranscriptComesBackYoung(t *testing.T) {
	s, c := withTranscript(t, "said\n")
	size, err := s.GuardExit(c)
	must(t, err)
	must(t, os.WriteFile(c.Transcript, []byte("said\nat exit\n"), 0o600))
	must(t, s.CheckExit(c, size))
	old := time.Now().AddDate(0, -2, 0)
	must(t, os.Chtimes(c.Transcript, old, old))
	must(t, os.RemoveAll(filepath.Dir(c.Transcript)))
	if !s.Swept(c) {
		t.Fatal("the sweep went unnoticed")
	}
	wantContent(t, s.Readable(c).Transcript, "said\nat exit\n")

	must(t, s.PutBack(c))
	wantContent(t, c.Transcript, "said\nat exit\n")
	if info, _ := os.Stat(c.Transcript); !info.ModTime().After(old.AddDate(0, 1, 0)) || s.Swept(c) {
		t.Error("the next sweep would take it again")
	}
}

func TestTranscriptThatShrinksIsRescued(t *testing.T) {
	s, c := withTranscript(t, "one\ntwo\n")
	size, err := s.GuardExit(c)
	must(t, err)
	must(t, os.Truncate(c.Transcript, 4))
	err = s.CheckExit(c, size)
	if err == nil || !strings.Contains(err.Error(), "SHRANK") {
		t.Fatalf("got %v", err)
	}
	must(t, s.Remove(c.ID))
	_, rescued, _ := strings.Cut(err.Error(), " is in ")
	wantContent(t, rescued, "one\ntwo\n")
}

func TestTranscriptThatVanishesIsPutBack(t *testing.T) {
	s, c := withTranscript(t, "said\n")
	size, err := s.GuardExit(c)
	must(t, err)
	must(t, os.Remove(c.Transcript))
	if s.CheckExit(c, size) == nil {
		t.Error("nothing was said of it")
	}
	wantContent(t, c.Transcript, "said\n")
}
