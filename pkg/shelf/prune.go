package shelf

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Prune deletes what nothing will ask for again. The caller holds the lock of the whole shelf.
func (s Shelf) Prune() error {
	ids, err := s.Unrecorded()
	for _, id := range ids {
		err = errors.Join(err, removeSavedAhead(filepath.Join(s.dir, "sessions", id)))
	}
	return errors.Join(err, s.PruneBackoffs())
}

// Unrecorded returns the sessions that have files from a park, and no record: the
// park was cut off, or is just beginning. Withdraw deletes those files.
func (s Shelf) Unrecorded() ([]string, error) {
	ids, err := s.ids()
	return slices.DeleteFunc(ids, func(id string) bool {
		dir := filepath.Join(s.dir, "sessions", id)
		if !missing(filepath.Join(dir, string(recordFile))) {
			return true
		}
		entries, _ := os.ReadDir(dir) // what cannot be read stays
		return len(entries) > 0 && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return savedAhead(e.Name()) })
	}), err
}

// Withdraw deletes what a park that was undone had saved. A transcript is from an
// earlier park, whose record was damaged, and it stays along with its card. In a
// folder with no record, any other file is not reaper's to delete.
func (s Shelf) Withdraw(id string) error {
	transcript, err := s.Path(id, savedTranscript)
	if err != nil {
		return err
	}
	dir := filepath.Dir(transcript)
	if missing(transcript) && !missing(filepath.Join(dir, string(recordFile))) {
		return s.Remove(id)
	}
	return removeSavedAhead(dir)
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
