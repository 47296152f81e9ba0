package shelf

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/card"
)

// TestEverySampleOpensWhole reads what each release stored, and misses no field of it.
func TestEverySampleOpensWhole(t *testing.T) {
	t.Run("v1", func(t *testing.T) { wantSample(t, At("../../testdata/state/v1"), 3, true) })
	t.Run("v1-phases", func(t *testing.T) { wantSample(t, At("../../testdata/state/v1-phases"), 4, false) })
}

func wantSample(t *testing.T, s Shelf, events int, paused bool) {
	t.Helper()
	records, err := s.Records()
	must(t, err)
	if len(records) != 4 || len(s.Events()) != events || s.Paused() != paused {
		t.Fatalf("got %d records and %d events; paused is %v", len(records), len(s.Events()), s.Paused())
	}
	wantWhole(t, filepath.Join(s.dir, "snapshot.json"), func() ([]byte, error) { return json.Marshal(s.Snapshot()) })
	for _, record := range records {
		dir := filepath.Join(s.dir, "sessions", record.ID)
		wantWhole(t, filepath.Join(dir, "record.json"), func() ([]byte, error) { return json.Marshal(record) })
		if record.State == Parking {
			continue
		}
		data, err := s.Read(record.ID, Card)
		must(t, err)
		stored, err := card.Decode(data)
		must(t, err)
		wantWhole(t, filepath.Join(dir, "card.json"), stored.Encode)
	}
}

// wantWhole checks that what was read from path, written again, says the same.
func wantWhole(t *testing.T, path string, encode func() ([]byte, error)) {
	t.Helper()
	decode := func(data []byte, err error) (value any) {
		must(t, err)
		must(t, json.Unmarshal(data, &value))
		return value
	}
	if diff := cmp.Diff(decode(os.ReadFile(path)), decode(encode())); diff != "" {
		t.Errorf("%s (-stored +read):\n%s", path, diff)
	}
}
