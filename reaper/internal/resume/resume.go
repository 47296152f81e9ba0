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
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// startTimeout is how long an agent may take to open a conversation.
const startTimeout = time.Minute

// Here readies a session to be resumed by this very process, which has the variables
// present, and should then change to the session's directory and become the command.
// The session stays on the shelf until Settle, or a survey, sees it running.
func Here(ctx context.Context, w *world.World, query string, options model.ResumeOptions, present []string) (start Start, err error) {
	err = reconcile.WithRecord(ctx, w, query, func(record shelf.Record) error {
		kind, err := w.Agent(record.Agent)
		if err != nil {
			return err
		}
		if inOwnPane(w, record) && !options.Fresh { // this is the typed line
			err = readyAnyway(ctx, w, record)
		} else {
			err = ready(ctx, w, record, w.OwnGroup(), options)
		}
		if err != nil {
			return err
		}

		toRebuild := ""
		if missing := cards.ToRebuild(w, w.Projects.Root(ctx, record.Launch.Dir)); len(missing) > 0 {
			toRebuild = "Removed to save disk, and still to be rebuilt: " + strings.Join(missing, ", ")
		}
		argv := withReply(shell.Launched(record.Launch, record.Launch.Resume), kind.Traits(), options.Reply)
		if options.Fresh {
			card := cards.Get(ctx, w, record)
			opening := strings.TrimSpace(card.FreshPrompt() + "\n" + toRebuild + "\n" + options.Reply)
			argv = append(shell.Launched(record.Launch, record.Launch.Fresh), opening)
		}
		start, err = claim(ctx, w, record, argv, environ.With(present, "PWD="+record.Launch.Dir), options)
		start.Rebuild = toRebuild
		return err
	})
	return start, err
}

// claim is the one way by which a session starts again: it makes the command for
// argv, and marks the record as this process's. The caller holds the lock, if any can be had.
func claim(ctx context.Context, w *world.World, record shelf.Record, argv, present []string, options model.ResumeOptions) (Start, error) {
	command, differs, err := rebuild(ctx, w, record, argv, present, options.NewEnv)
	if err != nil {
		return Start{}, err
	}
	kind, err := w.Agent(record.Agent)
	if err != nil {
		return Start{Command: command}, nil // a newer reaper parked it
	}
	if why := differs.objection(kind); why != "" && beingWoken(w, record) && !record.Waker.Force {
		record.Waker.Refusal = why
		return Start{}, errors.Join(errors.New(why), w.Save(&record))
	}

	self, err := w.Processes.Lookup(w.Processes.Self())
	if record.Resumer = self.ID; err == nil {
		err = w.Save(&record)
	}
	if err != nil {
		w.Log.Warnf("warning: its record cannot be marked: %v", err)
	}
	// Neither such a record, nor a line that an earlier release typed, tells of a rival.
	if err != nil || record.Launch.Environment == "" {
		if rival := rivalOf(w, kind, record.ID, self); rival.PID != 0 {
			return Start{}, alreadyRunning(ctx, w, record, rival)
		}
	}
	return Start{model.Describe(record), command}, nil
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
		detail := w.Processes.Describe(p)
		earlierReaper := p.Name == self.Name && p.PID < self.PID && (slices.Contains(detail.Argv, "exec") || slices.Contains(detail.Argv, "resume"))
		if slices.Contains(detail.Argv, id) && (earlierReaper || kind.Identify(detail) == agent.Interactive) {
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

// ready makes sure that a session can start now, in group, and only once. The
// caller holds its lock.
func ready(ctx context.Context, w *world.World, record shelf.Record, group pressure.Group, options model.ResumeOptions) error {
	name := model.Name(record)
	holder, err := runningAs(w, record)
	switch _, missing := w.Projects.Stat(record.Launch.Dir); {
	case err != nil:
		return fmt.Errorf("cannot tell whether %s is running: %w", name, err)
	case holder.PID != 0:
		return alreadyRunning(ctx, w, record, holder)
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
	if err := checkCap(ctx, w, record, group); err != nil {
		return fmt.Errorf("%w; resume it from a shell under that cap, or give --force", err)
	}
	return park.Gate(ctx, w, group)
}

// readyAnyway is ready for someone who has pressed Enter on the typed line. Only an
// open conversation stops them.
func readyAnyway(ctx context.Context, w *world.World, record shelf.Record) error {
	holder, unknown := runningAs(w, record)
	if holder.PID != 0 {
		return alreadyRunning(ctx, w, record, holder)
	}
	problems := []error{unknown, w.Store.PutBack(record.Conversation)}
	if !beingWoken(w, record) { // the waker has seen to these
		problems = append(problems, checkCap(ctx, w, record, w.OwnGroup()), park.MakeRoom(ctx, w, w.OwnGroup()))
	}
	for _, problem := range problems {
		if problem != nil {
			w.Log.Warnf("warning: %v", problem)
		}
	}
	return ctx.Err()
}

// Settle waits for the process that set out to resume a session, and takes the
// session off the shelf if it succeeds. If it fails, the session stays parked.
func Settle(ctx context.Context, w *world.World, id string, fresh bool) error {
	return settle(ctx, w, id, fresh, func(agent.Agent) error { return nil })
}

// settle is Settle, for as long as check finds nothing wrong.
func settle(ctx context.Context, w *world.World, id string, fresh bool, check func(agent.Agent) error) error {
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
		return fresh && converses(w, kind, record.Resumer), check(kind)
	})
	if err != nil {
		return fmt.Errorf("%s has not come back, and is still on the shelf: %w", model.Name(record), err)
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
