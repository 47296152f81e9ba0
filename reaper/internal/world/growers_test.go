package world

import (
	"path/filepath"
	"testing"
)

func TestTheBrakesJournalIsInMemoryWhereThereIsSuchAPlace(t *testing.T) {
	state, runtime := t.TempDir(), t.TempDir()
	for runtimeDir, want := range map[string]string{runtime: runtime, "": state, ".": state, filepath.Join(runtime, "gone"): state} {
		if got := filepath.Dir(brakeJournal(state, runtimeDir)); got != want {
			t.Errorf("with the runtime directory %q it is in %s, want %s", runtimeDir, got, want)
		}
	}
	if brakeJournal(state, runtime) == brakeJournal(t.TempDir(), runtime) {
		t.Error("two state folders share a journal")
	}
}
