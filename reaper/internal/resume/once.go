package resume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// lock takes a session's lock. A state folder that cannot hold one keeps nobody from
// their session: the record cannot be marked either, so claim looks for rivals instead.
func lock(ctx context.Context, w *world.World, id string, wait time.Duration) (unlock func(), err error) {
	if unlock, err = w.Lock(ctx, id, wait); errors.Is(err, shelf.ErrUnwritable) {
		return func() {}, nil
	}
	return unlock, err
}

// withRecord is reconcile.WithRecord, and like lock does without one that cannot be had.
func withRecord(ctx context.Context, w *world.World, query string, do func(shelf.Record) error) error {
	locked := false
	err := reconcile.WithRecord(ctx, w, query, func(record shelf.Record) error {
		locked = true
		return do(record)
	})
	if locked || !errors.Is(err, shelf.ErrUnwritable) {
		return err
	}
	record, err := survey.FindRecord(ctx, w, query)
	if err != nil {
		return err
	}
	return do(record)
}

// resumes reports whether a process is a reaper, or else the agent, on its way to the conversation id.
func resumes(kind agent.Agent, p proctree.Detail, id string) (byReaper, byAgent bool) {
	if !slices.Contains(p.Argv, id) {
		return false, false
	}
	byAgent = kind.Identify(p) == agent.Interactive
	return p.Name == "reaper" && (slices.Contains(p.Argv, "exec") || slices.Contains(p.Argv, "resume")), byAgent
}

// rivalOf returns a process that has just set out to resume the conversation id: its
// agent, or a reaper that began before self.
func rivalOf(w *world.World, kind agent.Agent, id string, self proctree.Process) proctree.ID {
	table, err := w.Processes.Snapshot()
	if err != nil {
		return proctree.ID{}
	}
	for _, p := range table.All() {
		if !p.Mine || !p.InForeground() || p.TTY == self.TTY || time.Since(p.Started) > startTimeout {
			continue
		}
		if byReaper, byAgent := resumes(kind, w.Processes.Describe(p), id); byAgent || byReaper && p.PID < self.PID {
			return p.ID
		}
	}
	return proctree.ID{}
}

// inOwnPane reports whether reaper runs at the prompt where a session was parked.
func inOwnPane(w *world.World, record shelf.Record) bool {
	if record.Pane == nil || !w.Processes.Alive(record.Pane.Shell.Process) {
		return false
	}
	self, err := w.Processes.Lookup(w.Processes.Self())
	host, _ := w.Processes.Lookup(record.Pane.Shell.Process.PID) // one that has just gone has no terminal
	return err == nil && self.TTY != 0 && self.TTY == host.TTY
}

// beingWoken reports whether another reaper has pressed Enter on the typed line, and waits.
func beingWoken(w *world.World, record shelf.Record) bool {
	return record.Waker.Process.PID != 0 && w.Processes.Alive(record.Waker.Process)
}

// runningAs returns the process that has a record's conversation, or has set out to resume it.
func runningAs(w *world.World, record shelf.Record) (proctree.ID, error) {
	kind, err := w.Agent(record.Agent)
	if err != nil {
		return proctree.ID{}, err
	}
	holder, err := world.Holder(kind, record.Conversation, nil)
	switch {
	case holder.PID != 0:
	case record.Resumer.PID != 0 && w.Processes.Alive(record.Resumer):
		holder = record.Resumer
	case beingWoken(w, record) && !inOwnPane(w, record):
		holder = record.Waker.Process
	}
	return holder, err
}

// alreadyRunning says where a conversation is open.
func alreadyRunning(ctx context.Context, w *world.World, record shelf.Record, holder proctree.ID) error {
	where := ""
	if m, err := survey.Discover(ctx, w, nil); err == nil {
		if target := m.TargetOf(holder.PID); target != "" {
			where = " in the pane " + target
		}
	}
	return fmt.Errorf("%s is already running, as process %d%s", model.Name(record), holder.PID, where)
}
