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

// Setback remembers attempts that did not end a process, for as long as it lives.
type Setback struct {
	Process  proctree.ID `json:"process"`
	Failures int         `json:"failures"`
	// At is when reaper's keys had had all their effects. Activity up to then is
	// reaper's own, and LastActive is the user's.
	At         time.Time `json:"at"`
	LastActive time.Time `json:"last_active"`
	// Question is what the agent said that its exit would cost, if it asked.
	Question *agent.Skip `json:"question,omitempty"`
}

func (s Shelf) setbackPath(process proctree.ID) string {
	return filepath.Join(s.dir, "setbacks", fmt.Sprintf("%d-%d.json", process.PID, process.Start))
}

// SaveSetback replaces the setback of a process.
func (s Shelf) SaveSetback(setback Setback) error {
	return writeJSON(s.setbackPath(setback.Process), setback)
}

// Setback returns the setback of a process, which is zero if it has none that can be read.
func (s Shelf) Setback(process proctree.ID) Setback {
	setback, _ := readJSON[Setback](s.setbackPath(process))
	return setback
}

// PruneSetbacks forgets the processes that are gone.
func (s Shelf) PruneSetbacks() error {
	dir := filepath.Join(s.dir, "setbacks")
	entries, err := os.ReadDir(dir)
	errs := []error{ignoreMissing(err)}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if setback, err := readJSON[Setback](path); err == nil && !setback.Process.Alive() {
			errs = append(errs, os.Remove(path))
		}
	}
	return errors.Join(errs...)
}
