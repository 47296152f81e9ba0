package park

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// driver carries out the moves of one attempt. Its user holds the session's lock.
type driver struct {
	w    *world.World
	kind agent.Agent
	// job is nil in a recovery.
	job    *Job
	record shelf.Record
	seen   Observation
	// look is the pane as it was last seen. tmux sends no key unless it is still so.
	look tmuxctl.Look
}

// run drives the attempt until it ends or must wait for a later survey, and returns
// why it is not a park, if it is not. It is never cancelled: each wait has its own limit.
func (d *driver) run(ctx context.Context) (failure error) {
	ctx = context.WithoutCancel(ctx)
	d.seen = Observation{Command: d.kind.Traits().ExitCommand, Began: time.Now(), Restarted: d.job == nil}
	d.seen.Alive = d.w.Processes.Alive(d.record.Process)
	for {
		move := Step(d.record, d.seen, time.Now())
		if model.HasExited(move.Record) && !model.HasExited(d.record) {
			failure = nil // whatever turned it back, it has gone after all
		}
		d.record, failure = move.Record, cmp.Or(failure, move.Err)
		if move.Warning != "" {
			d.w.Log.Warnf("%s: %s", model.Name(d.record), move.Warning)
		}
		switch move.Effect {
		case Stop:
			return d.stop(failure)
		case Forget:
			return d.forget(failure)
		}

		time.Sleep(move.Wait)
		start := time.Now()
		d.seen.After, d.seen.Err = move.Effect, d.do(ctx, move)
		d.seen.Took = time.Since(start)
		d.reached(move.Effect)
		// After a Check the key must follow at once, and the Check has just asked.
		if !model.HasExited(d.record) && (move.Effect != Check || d.seen.Err != nil) {
			d.seen.Alive = d.w.Processes.Alive(d.record.Process)
		}
	}
}

func (d *driver) do(ctx context.Context, move Move) error {
	w := d.w
	switch move.Effect {
	case Hold:
		return d.hold(ctx)
	case Release:
		return d.setRemainOnExit(ctx, *d.record.Attempt.RemainOnExit)
	case Check:
		return d.saveAndCheck(ctx)
	case Paste:
		return w.Terminal.Paste(ctx, d.look.Pane, d.seen.Command)
	case Enter:
		return w.Terminal.Press(ctx, d.look.Pane, tmuxctl.Enter)
	case Signal:
		return w.Processes.Signal(d.record.Process, syscall.SIGTERM)
	case Await:
		if w.Exits(ctx, d.record.Process, 500*time.Millisecond) {
			return nil
		}
		return d.observe(ctx)
	case Look:
		return d.observe(ctx)
	case Escape:
		d.trySave()
		return w.Terminal.Press(ctx, d.look.Pane, tmuxctl.Escape)
	case Erase:
		d.trySave()
		return w.Terminal.Press(ctx, d.look.Pane, move.Keys)
	}
	return d.afterExit(ctx, move.Effect)
}

// trySave is for a step that a full disk must not stop: the record that is there
// already covers it.
func (d *driver) trySave() {
	if err := d.w.Save(&d.record); err != nil {
		d.w.Log.Debugf("cannot save the record of %s: %v", model.Name(d.record), err)
	}
}

func (d *driver) saveAndCheck(ctx context.Context) (err error) {
	if err := d.w.Save(&d.record); err != nil {
		return fmt.Errorf("cannot write the way back: %w", err)
	}
	attempt, typed := d.record.Attempt, ""
	if attempt.Seen {
		typed = d.seen.Command
	}
	s, look, err := d.job.check(ctx, d.w, typed)
	switch {
	case err != nil:
		return err
	case s.ExitBySignal && !attempt.BySignal:
		return model.Object(agent.Active, "its exit command has become unsafe since the pass began")
	case s.Pane != nil:
		d.see(look)
	}
	return nil
}

func (d *driver) observe(ctx context.Context) error {
	process, err := d.w.Processes.Lookup(d.record.Process.PID)
	if d.seen.Suspended = err != nil || process.Stopped; d.record.Pane == nil {
		return nil
	}
	d.seen.Suspended = d.seen.Suspended || !process.InForeground()
	look, err := d.w.Look(ctx, d.record.Pane.Ref)
	if err != nil {
		d.seen.View, d.seen.Unread = agent.View{}, false
		return err
	}
	d.see(look)
	return nil
}

func (d *driver) see(look tmuxctl.Look) {
	line, _ := d.w.Terminal.Line(look.TTY) // where it cannot be asked, the screen must do
	d.look, d.seen.View, d.seen.Watched, d.seen.Unread = look, model.ReadScreen(d.kind, look), look.Watched, line.Unread
}

const remainOnExit = "remain-on-exit"

// hold sets remain-on-exit. tmux goes by a pane's id alone, so if the server has been
// replaced since the look, the option is on a stranger's pane, and is taken off again.
func (d *driver) hold(ctx context.Context) error {
	if err := d.setRemainOnExit(ctx, "on"); err != nil {
		return err
	}
	ref := d.record.Pane.Ref
	_, err := d.w.Look(ctx, ref)
	if errors.Is(err, tmuxctl.ErrPaneGone) {
		_ = d.w.Terminal.SetOption(ctx, tmuxctl.Pane{Ref: ref}, remainOnExit, "") // most often no pane has that id
	}
	return err
}

func (d *driver) setRemainOnExit(ctx context.Context, value string) error {
	look, err := d.w.Look(ctx, d.record.Pane.Ref)
	if err != nil {
		return err
	}
	return d.w.Terminal.SetOption(ctx, look.Pane, remainOnExit, value)
}

func (d *driver) stop(failure error) error {
	if d.record.Attempt != nil {
		d.trySave()
		return cmp.Or(failure, errOpen)
	}
	if err := d.w.Save(&d.record); err != nil {
		return errors.Join(failure, err)
	}
	world.Reached("done", d.record)
	return failure
}

// What a recovery that came to no park returns, if nothing went wrong in it.
var (
	errOpen   = errors.New("the attempt is still open")
	errUndone = errors.New("the attempt was undone")
)

func (d *driver) forget(failure error) error {
	if err := withdraw(d.w, d.record); err != nil {
		d.w.Log.Debugf("the attempt on %s is not off the shelf yet: %v", model.Name(d.record), err)
		d.trySave()
	}
	return cmp.Or(failure, errUndone)
}

// withdraw takes an attempt off the shelf, and puts back the record that it replaced.
func withdraw(w *world.World, record shelf.Record) error {
	previous := record.Attempt.Previous
	if previous == nil {
		return w.Store.Withdraw(record.ID)
	}
	_, err := w.Update(record.ID, record.Revision, func(stored *shelf.Record) { *stored = *previous })
	return errors.Join(err, w.Store.DropGuard(record.Conversation))
}

// reached names the steps at which a test build can be interrupted.
func (d *driver) reached(effect Effect) {
	switch {
	case effect == Hold:
		world.Reached("held", d.record)
	case effect == Nothing && d.record.Attempt.Phase == model.Echoed:
		world.Reached("pasted", d.record)
	case effect == Nothing:
		world.Reached("shell", d.record)
	case (effect == Enter || effect == Signal) && d.seen.Err == nil:
		world.Reached("sent", d.record)
	case effect == EndHelpers:
		world.Reached("helpers-ended", d.record)
	}
}
