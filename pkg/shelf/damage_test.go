package shelf

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestATranscriptIsPutBackWithoutItsRecord(t *testing.T) {
	for name, spoil := range map[string]func(record, noted string){
		"garbage": func(record, _ string) { must(t, os.WriteFile(record, []byte("\x00\x01"), 0o600)) },
		"400 MB, from the first release": func(record, noted string) {
			must(t, os.Remove(noted))
			must(t, os.Truncate(record, 400<<20))
		},
	} {
		s, c := At(t.TempDir()), parked("one")
		c.Transcript = t.TempDir() + "/one.jsonl"
		must(t, os.WriteFile(c.Transcript, []byte("said\n"), 0o600))
		must(t, s.Protect(c.Conversation))
		must(t, s.Save(c))
		must(t, os.Remove(c.Transcript))
		record, _ := s.Path(c.ID, recordFile)
		noted, _ := s.Path(c.ID, origin)
		spoil(record, noted)

		_, err := s.Records()
		damages := Damages(err)
		if len(damages) != 1 || strings.Contains(name, "MB") != strings.Contains(err.Error(), "the limit is 16MiB") {
			t.Fatalf("%s: %v", name, err)
		}
		must(t, s.PutBack(damages[0].Conversation))
		if got, err := os.ReadFile(c.Transcript); string(got) != "said\n" {
			t.Errorf("%s: the transcript holds %q: %v", name, got, err)
		}
	}
}

func TestReasonsDoNotCrowdOutParks(t *testing.T) {
	s := At(t.TempDir())
	must(t, s.Append(Event{Kind: EventPark}))
	for range 40 {
		must(t, s.Append(Event{Kind: EventLeft, Detail: strings.Repeat("x", logLimit/10)}))
	}
	past, next := s.History()
	if len(past) != 21 || len(s.Events()) != 1 {
		t.Errorf("the logs hold %d events, %d of them attempts", len(past), len(s.Events()))
	}
	must(t, s.Append(Event{Kind: EventLeft}))
	must(t, s.Append(Event{Kind: EventResume}))
	if first, second := next(), next(); len(first) != 2 || len(second) != 0 {
		t.Errorf("followed %v, and then %v", first, second)
	}
}

func TestManyDamagedRecordsTakeAFewLines(t *testing.T) {
	s := At(t.TempDir())
	for n := range 50 {
		dir := filepath.Join(s.dir, "sessions", strconv.Itoa(n))
		must(t, os.MkdirAll(dir, 0o700))
		must(t, os.WriteFile(filepath.Join(dir, "record.json"), []byte("{"), 0o600))
	}
	_, err := s.Records()
	if n := len(Damages(err)); n != 50 || strings.Count(err.Error(), "\n") != 5 || !strings.Contains(err.Error(), "45 more") {
		t.Errorf("%d damages, told as:\n%v", n, err)
	}
}
