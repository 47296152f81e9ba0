package environ

import (
	"slices"
	"testing"
	"time"
)

func TestTheSampleEnvironmentsOpen(t *testing.T) {
	s := Store{StateDir: "../../../testdata/state/v1-phases"}
	keys := s.Keys(time.Now().Add(time.Hour))
	if len(keys) != 5 {
		t.Fatalf("the keys are %v", keys)
	}
	for _, key := range keys {
		stored, err := s.read(key)
		if env, _ := (Environment{Lasting: stored.Lasting}).Restore(nil); err != nil || !slices.Contains(env, "HOME=/home/dev") {
			t.Errorf("%s gives %v: %v", key, env, err)
		}
	}
}
