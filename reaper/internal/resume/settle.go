package resume

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Settle waits for the process that set out to resume a session, and takes the
// session off the shelf if it succeeds. If it fails, the session stays parked.
func Settle(ctx context.Context, w *world.World, id string, fresh bool) error {
	record, err := w.Store.Load(id)
	if err != nil {
		return err
	}
	return settle(ctx, w, record, fresh, func(agent.Agent) error { return nil })
}

// settle is Settle, for as long as check finds nothing wrong.
func settle(ctx context.Context, w *world.World, record shelf.Record, fresh bool, check func(agent.Agent) error) error {
	kind, err := w.Agent(record.Agent)
	if err != nil {
		return err
	}
	started := time.Now()
	err = world.Until(ctx, startTimeout, func() (bool, error) {
		if !fresh {
			// A survey may have seen it first, and taken it off the shelf.
			if holder, err := world.Holder(kind, record.Conversation, nil); holder.PID != 0 || err != nil {
				return true, err
			}
		}
		if !w.Processes.Alive(record.Resumer) {
			return false, errors.New("the agent exited at once")
		}
		return fresh && converses(w, kind, record.Resumer), check(kind)
	})
	if err != nil {
		return fmt.Errorf("%s has not come back, and is still on the shelf: %w", model.Name(record), err)
	}
	err = withRecord(ctx, w, record.ID, func(now shelf.Record) error {
		if !now.ParkedAt.Equal(record.ParkedAt) {
			return nil
		}
		now.Pane = record.Pane // a new one may not have been saved
		return reconcile.Archive(ctx, w, now, shelf.Resumed, started)
	})
	if errors.Is(err, shelf.ErrUnwritable) {
		return nil // it runs, and a survey takes it off the shelf once there is room
	}
	return err
}

// converses reports whether an agent has begun a conversation, whatever its id.
func converses(w *world.World, kind agent.Agent, process proctree.ID) bool {
	m, err := survey.NewMachine(w)
	if err != nil {
		return false
	}
	root, alive := m.Table.Get(process.PID)
	if !alive {
		return false
	}
	seen := kind.Inspect(agent.Input{Tree: m.Tree(root, 0), Helpers: w.Settings.Survey.Helpers, Now: time.Now()})
	return seen.ID != "" && !seen.Skips.Has(agent.NoConversation)
}
