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
		dir := filepath.Join(s.dir, "sessions", id)
		if !missing(filepath.Join(dir, string(recordFile))) {
			continue
		}
		entries, _ := os.ReadDir(dir) // what cannot be read stays
		for _, entry := range entries {
			if savedAhead(entry.Name()) {
				errs = append(errs, os.Remove(filepath.Join(dir, entry.Name())))
			}
		}
		_ = os.Remove(dir) // it goes only if it is empty
	}
	return errors.Join(errs...)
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
