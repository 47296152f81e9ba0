package shelf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// Backoff remembers attempts that did not end a process, for as long as it lives.
type Backoff struct {
	Process  proctree.ID `json:"process"`
	Failures int         `json:"failures"`
	// At is when reaper's keys had had all their effects. Activity up to then is
	// reaper's own, and LastActive is the user's.
	At         time.Time `json:"at"`
	LastActive time.Time `json:"last_active"`
	// Question is what the agent said that its exit would cost, if it asked.
	Question *agent.Skip `json:"question,omitempty"`
}

func (s Shelf) backoffPath(process proctree.ID) string {
	return filepath.Join(s.dir, "setbacks", fmt.Sprintf("%d-%d.json", process.PID, process.Start))
}

// SaveBackoff replaces the backoff of a process.
func (s Shelf) SaveBackoff(backoff Backoff) error {
	return writeJSON(s.backoffPath(backoff.Process), backoff)
}

// Backoff returns the backoff of a process, which is zero if it has none that can be read.
func (s Shelf) Backoff(process proctree.ID) Backoff {
	backoff, _ := readJSON[Backoff](s.backoffPath(process))
	return backoff
}

// PruneBackoffs forgets the processes that are gone.
func (s Shelf) PruneBackoffs() error {
	dir := filepath.Join(s.dir, "setbacks")
	entries, err := os.ReadDir(dir)
	errs := []error{ignoreMissing(err)}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if backoff, err := readJSON[Backoff](path); err == nil && !backoff.Process.Alive() {
			errs = append(errs, os.Remove(path))
		}
	}
	return errors.Join(errs...)
}

// Setback is the old name of [Backoff].
//
// Deprecated: Use [Backoff].
type Setback = Backoff

// Setback is the old name of [Shelf.Backoff].
//
// Deprecated: Use [Shelf.Backoff].
func (s Shelf) Setback(process proctree.ID) Backoff { return s.Backoff(process) }

// SaveSetback is the old name of [Shelf.SaveBackoff].
//
// Deprecated: Use [Shelf.SaveBackoff].
func (s Shelf) SaveSetback(backoff Backoff) error { return s.SaveBackoff(backoff) }

// PruneSetbacks is the old name of [Shelf.PruneBackoffs].
//
// Deprecated: Use [Shelf.PruneBackoffs].
func (s Shelf) PruneSetbacks() error { return s.PruneBackoffs() }
