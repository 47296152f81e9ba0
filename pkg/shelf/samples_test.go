package shelf

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/card"
)

// TestFormatOneOpensWhole reads what the first format stored, and misses no field of it.
func TestFormatOneOpensWhole(t *testing.T) {
	s := At("../../testdata/state/v1")
	records, err := s.Records()
	must(t, err)
	if len(records) != 4 || len(s.Events()) != 3 || !s.Paused() {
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
