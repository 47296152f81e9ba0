package reaper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/worktree"
	"github.com/reaper/reaper/pressure"
)

// startPatience is how long an agent may take to open a conversation.
const startPatience = time.Minute

// ResumeOptions say how a session is brought back.
type ResumeOptions struct {
	// Fresh starts a new conversation from the session's card.
	Fresh bool
	// Force passes the memory gate.
	Force bool
}

// Resume readies a session to be resumed by this very process, which should then
// change to the session's directory and become the command. The session stays on
// the shelf until Settle, or a survey, sees it running.
func (r *Reaper) Resume(ctx context.Context, query string, options ResumeOptions) (Parked, agent.Command, error) {
	unlock, err := r.lock(ctx, lockPatience)
	if err != nil {
		return Parked{}, agent.Command{}, err
	}
	defer unlock()
	record, err := r.ready(ctx, query, ownGroup(), options)
	if err != nil {
		return Parked{}, agent.Command{}, err
	}

	command := agent.Command{Env: record.Launch.Env, Argv: record.Launch.Resume}
	parked := describeRecord(record)
	parked.Rebuild = ""
	if missing := r.toRebuild(worktree.Root(ctx, record.Launch.Dir)); len(missing) > 0 {
		parked.Rebuild = "Removed to save disk, and still to be rebuilt: " + strings.Join(missing, ", ")
	}
	if options.Fresh {
		card := r.card(ctx, record)
		command.Argv = append(slices.Clone(record.Launch.Fresh), strings.TrimSpace(card.FreshPrompt()+"\n"+parked.Rebuild))
	}
	self, err := proctree.Lookup(os.Getpid())
	if err != nil {
		return Parked{}, command, err
	}
	record.Resumer = self.ID
	return parked, command, r.shelf.Save(record)
}

// ready finds a session and makes sure that it can start now, in group, and only
// once. The caller holds the lock.
func (r *Reaper) ready(ctx context.Context, query string, group pressure.Group, options ResumeOptions) (shelf.Record, error) {
	record, err := r.findRecord(query)
	if err == nil && record.State == shelf.Parking && r.within(record) {
		r.report(record, r.recover(ctx, record))
		record, err = r.findRecord(record.ID)
	}
	if err != nil {
		return record, err
	}
	p, err := r.takeUp(record)
	if err != nil {
		return record, err
	}
	holder, err := otherHolder(p.kind, record.Conversation, nil)
	if holder.PID == 0 && record.Resumer.PID != 0 && record.Resumer.Alive() {
		holder = record.Resumer
	}
	switch _, missing := os.Stat(record.Launch.Dir); {
	case err != nil:
		return record, fmt.Errorf("cannot tell whether %s is running: %w", p.name(), err)
	case holder.PID != 0:
		return record, fmt.Errorf("%s is already running, as process %d", p.name(), holder.PID)
	case missing != nil:
		return record, fmt.Errorf("the directory of %s is not there: %w", p.name(), missing)
	case options.Fresh && len(record.Launch.Fresh) == 0:
		return record, fmt.Errorf("a %s session cannot be started from a card", record.Agent)
	}
	if err := r.shelf.PutBack(record.Conversation); err != nil && !options.Fresh {
		return record, fmt.Errorf("%w; --fresh starts again from its card", err)
	}
	if options.Force {
		return record, nil
	}
	return record, r.admit(ctx, group, true)
}

// Settle waits for the process that set out to resume a session, and takes the
// session off the shelf if it succeeds. If it fails, the session stays parked.
func (r *Reaper) Settle(ctx context.Context, id string, fresh bool) error {
	record, err := r.shelf.Load(id)
	if err != nil {
		return err
	}
	p, err := r.takeUp(record)
	if err != nil {
		return err
	}
	started := time.Now()
	err = until(ctx, startPatience, func() (bool, error) {
		if !record.Resumer.Alive() {
			return false, errors.New("the agent exited at once")
		}
		if fresh {
			return r.converses(p.kind, record.Resumer)
		}
		holder, err := otherHolder(p.kind, record.Conversation, nil)
		return holder.PID != 0, err
	})
	if err != nil {
		return fmt.Errorf("%s did not come back, and is still parked: %w", p.name(), err)
	}
	return r.withRecord(ctx, id, func(now shelf.Record) error {
		if !now.ParkedAt.Equal(record.ParkedAt) {
			return nil
		}
		return r.archive(ctx, now, shelf.Resumed, started)
	})
}

// converses reports whether an agent has begun a conversation, whatever its id.
func (r *Reaper) converses(kind agent.Agent, process proctree.ID) (bool, error) {
	m, err := newMachine()
	if err != nil {
		return false, err
	}
	root, alive := m.table.Get(process.PID)
	if !alive {
		return false, nil
	}
	seen := kind.Inspect(agent.Input{Tree: m.tree(root, 0), Helpers: r.settings.Survey.Helpers, Now: time.Now()})
	return seen.ID != "" && !seen.Skips.Has(agent.NoConversation), nil
}

// Drop takes a session off the shelf without resuming it. Its conversation is left alone.
func (r *Reaper) Drop(ctx context.Context, query string) (dropped Parked, err error) {
	err = r.withRecord(ctx, query, func(record shelf.Record) error {
		if dropped = describeRecord(record); !record.State.Waiting() {
			return fmt.Errorf("%s is not parked: it is %s", dropped.Name(), record.State)
		}
		return r.archive(ctx, record, shelf.Dropped, time.Now())
	})
	return dropped, err
}

// withRecord calls do, under the lock, with the record that query names.
func (r *Reaper) withRecord(ctx context.Context, query string, do func(shelf.Record) error) error {
	unlock, err := r.lock(ctx, lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	record, err := r.findRecord(query)
	if err != nil {
		return err
	}
	return do(record)
}
