package pause

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/proctree"
)

// hold is one pause that would outlast whoever made it. One of its fields is set.
type hold struct {
	Frozen  string      `json:"frozen,omitempty"`
	Stopped proctree.ID `json:"stopped,omitzero"`
}

// undo goes backwards, so that a parent wakes to children that are running again.
// It is harmless for a hold that was never made, or is undone already.
func undo(holds []hold) error {
	var errs []error
	for _, h := range slices.Backward(holds) {
		var err error
		if h.Frozen != "" {
			err = setFrozen(h.Frozen, false)
		} else {
			err = h.Stopped.Signal(syscall.SIGCONT)
		}
		if !errors.Is(err, proctree.ErrGone) && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// journal is the holds in force, one to a line. It is never synced: no hold outlives the kernel.
type journal struct {
	path string
	file *os.File
}

// open first undoes what an earlier owner left.
func (j *journal) open() (*os.File, error) {
	if j.file != nil {
		return j.file, nil
	}
	err := j.recover()
	if err == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	return j.file, err
}

func (j *journal) add(h hold) error { return json.NewEncoder(j.file).Encode(h) }

func (j *journal) remove() error {
	if j.file == nil {
		return nil
	}
	err := errors.Join(j.file.Close(), removeFile(j.path))
	j.file = nil
	return err
}

func (j *journal) recover() error {
	text, err := bounded.ReadFile(j.path, bounded.Small)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read what was paused: %w", err)
	}
	var holds []hold
	for line := range bytes.Lines(text) {
		// A line that is cut short was never acted on.
		if h := (hold{}); json.Unmarshal(line, &h) == nil && h != (hold{}) {
			holds = append(holds, h)
		}
	}
	return errors.Join(undo(holds), removeFile(j.path))
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
