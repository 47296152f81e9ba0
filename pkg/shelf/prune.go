package shelf

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Prune deletes what nothing will ask for again. The caller holds the lock.
func (s Shelf) Prune() error { return errors.Join(s.pruneSetbacks(), s.pruneUnrecorded()) }

// pruneUnrecorded deletes what a park had saved when it was cut off before writing
// its record. Any other file in the folder is not reaper's to delete.
func (s Shelf) pruneUnrecorded() error {
	ids, err := s.ids()
	errs := []error{err}
	for _, id := range ids {
		if dir := filepath.Join(s.dir, "sessions", id); missing(filepath.Join(dir, string(recordFile))) {
			errs = append(errs, removeSavedAhead(dir))
		}
	}
	return errors.Join(errs...)
}

// Withdraw deletes what a park that was undone had saved. A transcript is from an
// earlier park, whose record was damaged, and it stays along with its card.
func (s Shelf) Withdraw(id string) error {
	transcript, err := s.Path(id, savedTranscript)
	if err != nil || missing(transcript) {
		return s.Remove(id)
	}
	return removeSavedAhead(filepath.Dir(transcript))
}

func removeSavedAhead(dir string) (err error) {
	entries, _ := os.ReadDir(dir) // what cannot be read stays
	for _, entry := range entries {
		if savedAhead(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	_ = os.Remove(dir) // it goes only if it is empty
	return err
}

// savedAhead reports whether a park writes this file before its record stands.
// One that is still being written has a dot in front, and digits behind.
func savedAhead(name string) bool {
	if pending, found := strings.CutPrefix(name, "."); found {
		name = strings.TrimRight(pending, "0123456789")
	}
	file := File(name)
	return file == Screen || file == LastScreen || file == beforeExit || file == recordFile
}
