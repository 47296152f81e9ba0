package shelf

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parked(id string) Record {
	return Record{
		Version: recordVersion, Conversation: agent.Conversation{ID: id}, State: Parked,
		Launch: agent.Launch{Dir: "/a b", Resume: []string{"claude", "", "it's\n<é>"}},
	}
}

func TestDamageCostsOnlyItself(t *testing.T) {
	s := At(t.TempDir())
	must(t, s.Save(parked("good")))
	for id, content := range map[string]string{
		"torn":    `{"version":1,"id":"to`,
		"empty":   `{}`,
		"newer":   `{"version":99,"id":"newer"}`,
		"copied":  `{"version":1,"id":"good","state":"parked","launch":{"resume":["claude"]}}`,
		"halfway": `{"version":1,"id":"halfway","state":"parking","launch":{"resume":["claude"]}}`,
	} {
		must(t, s.Write(id, recordFile, []byte(content)))
	}
	must(t, s.Write("unfinished", Screen, nil))
	must(t, os.WriteFile(filepath.Join(s.dir, "sessions", ".DS_Store"), nil, 0o600))

	records, err := s.Records()
	if diff := cmp.Diff([]Record{parked("good")}, records); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if err == nil || strings.Count(err.Error(), "damaged") != 4 || strings.Count(err.Error(), "newer reaper") != 1 {
		t.Errorf("the error is %v", err)
	}
}

func TestAnIDIsNeverAPath(t *testing.T) {
	s := At(t.TempDir())
	for _, id := range []string{"", ".", "..", "../x", "a/b", "-x", strings.Repeat("a", 200)} {
		if s.Save(parked(id)) == nil || s.Remove(id) == nil {
			t.Errorf("%q was accepted", id)
		}
	}
}

func TestEverythingIsPrivate(t *testing.T) {
	s := At(filepath.Join(t.TempDir(), "state"))
	unlock, err := s.Lock(t.Context(), 0)
	must(t, err)
	defer unlock()
	_, err = s.Keep("text")
	must(t, errors.Join(err, s.Save(parked("a")), s.Append(Event{Kind: EventPark}), s.SetPaused(true), s.Publish(Snapshot{}), s.SaveBackoff(Backoff{})))
	must(t, filepath.Walk(s.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestLockIsExclusiveAndTakesAPeersToo(t *testing.T) {
	s, other := At(t.TempDir()), At(t.TempDir())
	peer, absent := filepath.Join(t.TempDir(), "park.lock"), filepath.Join(t.TempDir(), "none", "park.lock")
	unlock, err := s.Lock(t.Context(), 0, peer, absent)
	must(t, err)
	if _, err := s.Lock(t.Context(), time.Millisecond); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock gives %v", err)
	}
	if _, err := other.Lock(t.Context(), 0, peer); !errors.Is(err, ErrLocked) || !missing(filepath.Dir(absent)) {
		t.Errorf("the peer's lock gives %v", err)
	}
	unlock()
	unlock, err = other.Lock(t.Context(), 0, peer)
	must(t, err)
	unlock()
}

func TestLogIsBoundedAndItsFollowerMissesNothing(t *testing.T) {
	s := At(t.TempDir())
	must(t, s.Append(Event{Kind: EventPass}))
	next := s.Follow()
	const events = 50
	var seen []Event
	for i := range int64(events) {
		must(t, s.Append(Event{Kind: EventPark, Freed: i, Detail: strings.Repeat("x", logLimit/10)}))
		if i%7 == 0 {
			seen = append(seen, next()...)
		}
	}
	for i, event := range append(seen, next()...) {
		if event.Freed != int64(i) {
			t.Fatalf("event %d came as number %d", event.Freed, i)
		}
	}
	if kept := s.Events(); len(seen) != events || len(kept) > 20 || kept[len(kept)-1].Freed != events-1 {
		t.Errorf("%d were followed, and %d kept", len(seen), len(kept))
	}
}

func TestTornLineCostsOnlyItself(t *testing.T) {
	s := At(t.TempDir())
	must(t, os.WriteFile(s.logPath(), []byte(`{"kind":"pass"}`+"\n"+`{"kind":"pa`), 0o600))
	must(t, s.Append(Event{Kind: EventResume}))
	if diff := cmp.Diff([]Event{{Kind: EventPass}, {Kind: EventResume}}, s.Events()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAReplacedFileIsPrivateAgain(t *testing.T) {
	s := At(t.TempDir())
	path, _ := s.Path("a", Screen)
	must(t, errors.Join(s.Write("a", Screen, nil), os.Chmod(path, 0o644), s.Write("a", Screen, []byte("secret"))))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestWithdrawKeepsWhatAnEarlierParkSaved(t *testing.T) {
	s := At(t.TempDir())
	for _, id := range []string{"first", "again"} {
		must(t, errors.Join(s.Save(parked(id)), s.Write(id, Screen, nil), s.Write(id, Card, nil)))
	}
	must(t, errors.Join(s.Write("again", savedTranscript, nil), s.Withdraw("first"), s.Withdraw("again")))
	left, err := fs.Glob(os.DirFS(s.dir), "sessions/*/*")
	must(t, err)
	if diff := cmp.Diff([]string{"sessions/again/card.json", "sessions/again/transcript.jsonl"}, left); diff != "" {
		t.Error(diff)
	}
}
