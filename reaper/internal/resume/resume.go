// Package resume brings sessions back: in this terminal, in the pane where they
// were parked, in a new window, or for a message.
package resume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// startTimeout is how long an agent may take to open a conversation.
const startTimeout = time.Minute

// Here readies a session to be resumed by this very process, which should then
// change to the session's directory and become the command. The session stays on
// the shelf until Settle, or a survey, sees it running.
func Here(ctx context.Context, w *world.World, query string, options model.ResumeOptions) (parked model.Parked, command agent.Command, err error) {
	err = reconcile.WithRecord(ctx, w, query, func(record shelf.Record) error {
		if err := ready(ctx, w, record, w.OwnGroup(), options); err != nil {
			return err
		}
		parked, command = model.Describe(record), agent.Command{Env: record.Launch.Env, Argv: record.Launch.Resume}
		parked.Rebuild = ""
		if missing := cards.ToRebuild(w, w.Projects.Root(ctx, record.Launch.Dir)); len(missing) > 0 {
			parked.Rebuild = "Removed to save disk, and still to be rebuilt: " + strings.Join(missing, ", ")
		}
		if options.Fresh {
			card := cards.Get(ctx, w, record)
			command.Argv = append(slices.Clone(record.Launch.Fresh), strings.TrimSpace(card.FreshPrompt()+"\n"+parked.Rebuild))
		}
		self, err := w.Processes.Lookup(w.Processes.Self())
		if err != nil {
			return err
		}
		record.Resumer = self.ID
		return w.Save(&record)
	})
	return parked, command, err
}

// runningAs returns the process that has a record's conversation, or has set out to resume it.
func runningAs(w *world.World, record shelf.Record) (proctree.ID, error) {
	kind, err := w.Agent(record.Agent)
	if err != nil {
		return proctree.ID{}, err
	}
	holder, err := world.Holder(kind, record.Conversation, nil)
	if holder.PID == 0 && record.Resumer.PID != 0 && w.Processes.Alive(record.Resumer) {
		holder = record.Resumer
	}
	return holder, err
}

// ready makes sure that a session can start now, in group, and only once. The
// caller holds its lock.
func ready(ctx context.Context, w *world.World, record shelf.Record, group pressure.Group, options model.ResumeOptions) error {
	name := model.Name(record)
	holder, err := runningAs(w, record)
	switch _, missing := w.Projects.Stat(record.Launch.Dir); {
	case err != nil:
		return fmt.Errorf("cannot tell whether %s is running: %w", name, err)
	case holder.PID != 0:
		return fmt.Errorf("%s is already running, as process %d", name, holder.PID)
	case missing != nil:
		return fmt.Errorf("the directory of %s is not there: %w", name, missing)
	case options.Fresh && len(record.Launch.Fresh) == 0:
		return fmt.Errorf("a %s session cannot be started from a card", record.Agent)
	}
	if err := w.Store.PutBack(record.Conversation); err != nil && !options.Fresh {
		return fmt.Errorf("%w; --fresh starts again from its card", err)
	}
	if options.Force {
		return nil
	}
	return park.Gate(ctx, w, group)
}

// Settle waits for the process that set out to resume a session, and takes the
// session off the shelf if it succeeds. If it fails, the session stays parked.
func Settle(ctx context.Context, w *world.World, id string, fresh bool) error {
	record, err := w.Store.Load(id)
	if err != nil {
		return err
	}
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
		return fresh && converses(w, kind, record.Resumer), nil
	})
	if err != nil {
		return fmt.Errorf("%s did not come back, and is still parked: %w", model.Name(record), err)
	}
	return reconcile.WithRecord(ctx, w, id, func(now shelf.Record) error {
		if !now.ParkedAt.Equal(record.ParkedAt) {
			return nil
		}
		return reconcile.Archive(ctx, w, now, shelf.Resumed, started)
	})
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
