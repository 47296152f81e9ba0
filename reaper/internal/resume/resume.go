// Package resume brings sessions back: in this terminal, in the pane where they
// were parked, in a new window, or for a message.
package resume

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
)

// startTimeout is how long an agent may take to open a conversation.
const startTimeout = time.Minute

// Here readies a session to be resumed by this very process, which has the variables
// present, and should then change to the session's directory and become the command.
// The session stays on the shelf until Settle, or a survey, sees it running.
func Here(ctx context.Context, w *world.World, query string, options model.ResumeOptions, present []string) (start Start, err error) {
	err = withRecord(ctx, w, query, func(record shelf.Record) error {
		kind, err := w.Agent(record.Agent)
		if err != nil {
			return err
		}
		if record, err = relocated(w, record, kind.Traits(), options.Dir); err != nil {
			return err
		}
		if inOwnPane(w, record) && !options.Fresh && checkDir(w, record) == nil { // this is the typed line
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
		argv, reply := shell.Launched(record.Launch, record.Launch.Resume), options.Reply
		if options.Fresh {
			card := cards.Get(ctx, w, record)
			opening := strings.TrimSpace(card.FreshPrompt() + "\n" + toRebuild + "\n" + options.Reply)
			argv, reply = append(shell.Launched(record.Launch, record.Launch.Fresh), opening), ""
		}
		if start, err = claim(ctx, w, record, argv, environ.With(present, "PWD="+record.Launch.Dir), options); err != nil {
			return err
		}
		// The reply comes last: a flag whose value is lost is told by the id that ends the line.
		start.Argv, start.Reply = withReply(w, start.Argv, kind.Traits(), reply)
		start.Rebuild = toRebuild
		return nil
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
	return Start{Parked: model.Describe(record), Command: command}, nil
}

// ready makes sure that a session can start now, in group, and only once. The
// caller holds its lock.
func ready(ctx context.Context, w *world.World, record shelf.Record, group pressure.Group, options model.ResumeOptions) error {
	name := model.Name(record)
	holder, err := runningAs(w, record)
	switch missing := checkDir(w, record); {
	case err != nil:
		return fmt.Errorf("cannot tell whether %s is running: %w", name, err)
	case holder.PID != 0:
		return alreadyRunning(ctx, w, record, holder)
	case missing != nil:
		return missing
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
