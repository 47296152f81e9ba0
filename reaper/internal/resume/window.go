package resume

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// byWindow groups records by the window that their panes were in, all in their old order.
func byWindow(records []shelf.Record) (windows [][]shelf.Record) {
	slices.SortStableFunc(records, func(a, b shelf.Record) int { return compareTargets(a.Pane.Target, b.Pane.Target) })
	for _, record := range records {
		if i := slices.IndexFunc(windows, func(window []shelf.Record) bool { return sameWindow(window[0].Pane, record.Pane) }); i >= 0 {
			windows[i] = append(windows[i], record)
		} else {
			windows = append(windows, []shelf.Record{record})
		}
	}
	return windows
}

// compareTargets puts "work:2.0" before "work:10.0".
func compareTargets(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func sameWindow(a, b *shelf.Pane) bool {
	if a.WindowID != "" && b.WindowID != "" {
		return a.Server == b.Server && a.WindowID == b.WindowID
	}
	// A window's index is given out again, so two panes at one target were in two windows.
	window := func(target string) string { return target[:max(0, strings.LastIndex(target, "."))] }
	return a.Server == b.Server && window(a.Target) == window(b.Target) && a.Target != b.Target
}

// move is a session on its way to a new pane, under its lock.
type move struct {
	record shelf.Record
	unlock func()
	err    error
}

// reopenWindow opens one window for the sessions that shared one, in its last known layout.
func reopenWindow(ctx context.Context, w *world.World, records []shelf.Record) (moves []move) {
	var last *tmuxctl.Pane
	for _, record := range records {
		unlock, err := lock(ctx, w, record.ID, world.LockTimeout)
		if err != nil {
			moves = append(moves, move{record, func() {}, err})
			continue
		}
		now, err := w.Store.Load(record.ID)
		if err != nil || !now.State.Waiting() || now.Pane == nil || now.Pane.Ref != record.Pane.Ref {
			unlock() // another reaper got there first
			continue
		}
		pane, err := reopen(ctx, w, &now, last)
		if err == nil {
			last = &pane
			if err = w.Save(&now); errors.Is(err, shelf.ErrUnwritable) {
				err = nil // the line works without its record, and Restore warns
			}
		}
		moves = append(moves, move{now, unlock, err})
	}
	if last != nil && last.Window.Panes > 1 {
		latest := slices.MaxFunc(records, func(a, b shelf.Record) int { return a.ParkedAt.Compare(b.ParkedAt) })
		if err := w.Terminal.Arrange(ctx, *last, latest.Pane.Layout); err != nil {
			w.Log.Debugf("cannot lay out a window as it was: %v", err)
		}
	}
	return moves
}

// reopen opens a pane for a session, after another if one is given and there is room,
// and notes that its command is owed there. The caller saves the record.
func reopen(ctx context.Context, w *world.World, record *shelf.Record, after *tmuxctl.Pane) (pane tmuxctl.Pane, err error) {
	if err := w.Store.PutBack(record.Conversation); err != nil {
		return pane, err
	}
	old := *record.Pane
	var program shelf.Shell
	if after != nil {
		pane, program, err = prompt.Split(ctx, w, *after, old.Shell, record.Launch.Dir)
	}
	if after == nil || err != nil {
		pane, program, err = prompt.OpenWindow(ctx, w, old.Server.Socket, old.Session, old.Shell, record.Launch.Dir)
	}
	if err != nil {
		return pane, err
	}
	record.State, record.Warning = shelf.Parked, ""
	record.Pane = &shelf.Pane{
		Ref: pane.Ref, Target: pane.Target, Session: pane.Session, Shell: program, Owed: true,
		Window: old.Window, WindowID: pane.Window.ID, Layout: old.Layout, AutoNamed: old.AutoNamed,
	}
	if !old.AutoNamed {
		prompt.NameWindow(ctx, w, pane, old.Window)
	}
	return pane, nil
}
