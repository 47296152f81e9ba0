package world

import (
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
)

// SaveBackoff remembers an attempt that failed. If the disk will not take it, this
// process still does: it would otherwise type at the same session in every pass.
func (w *World) SaveBackoff(backoff shelf.Backoff) {
	if err := w.Store.SaveBackoff(backoff); err != nil {
		w.Log.Debugf("cannot record a backoff: %v", err)
		w.unsaved.Store(backoff.Process, backoff)
	}
}

// Backoff returns what is remembered of the attempts on a process.
func (w *World) Backoff(process proctree.ID) shelf.Backoff {
	saved := w.Store.Backoff(process)
	held, _ := w.unsaved.Load(process)
	if unsaved, found := held.(shelf.Backoff); found && unsaved.At.After(saved.At) {
		return unsaved
	}
	return saved
}
