package resume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/park"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/reconcile"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// ErrAwake means that a session needs no waking.
var ErrAwake = errors.New("is already running")

// Wake resumes a session in the pane where it was parked, and returns once it is
// running. query may also be that pane's id. Without force it refuses a session that
// would come back under another account, or with a flag missing.
func Wake(ctx context.Context, w *world.World, query string, force bool) (model.Parked, error) {
	return wake(ctx, w, query, atEmptyPrompt, force)
}

// waking is one wake. Its record is ahead of the stored one if the disk is full.
type waking struct {
	w      *world.World
	record shelf.Record
	force  bool
}

func wake(ctx context.Context, w *world.World, query string, furthest place, force bool) (model.Parked, error) {
	k := &waking{w: w, force: force}
	err := withRecord(ctx, w, query, func(record shelf.Record) error {
		k.record = record
		return k.begin(ctx, furthest)
	})
	if err == nil {
		// The typed command needs the lock, so it is not held meanwhile.
		err = k.finish(ctx)
	}
	return model.Describe(k.record), err
}

// begin runs the typed command, and tells it through the record that nobody is watching.
func (k *waking) begin(ctx context.Context, furthest place) error {
	w, record := k.w, &k.record
	if holder, _ := runningAs(w, *record); holder.PID != 0 { // ready asks again
		return fmt.Errorf("%s %w", model.Name(*record), ErrAwake)
	}
	// Look first, so that no room is made for a wake that cannot happen.
	where, err := findPlace(ctx, w, *record, furthest)
	if err != nil {
		return err
	}
	if err := ready(ctx, w, *record, where.group(w, record.Pane), model.ResumeOptions{Force: k.force}); err != nil {
		return err
	}
	if err := where.typeLine(ctx, w, record); err != nil {
		return err
	}
	if err := k.mark(ctx); err != nil {
		return err
	}
	err = world.Until(ctx, world.EchoTimeout, func() (bool, error) {
		look, err := w.Look(ctx, record.Pane.Ref)
		if err != nil {
			return false, notInPlace(*record, err.Error())
		}
		if !prompt.HoldsCommand(w, look, record.Pane) {
			return false, notInPlace(*record, notAsTyped)
		}
		return true, w.Terminal.Press(ctx, look.Pane, tmuxctl.Enter)
	})
	if err != nil {
		record.Waker = shelf.Waker{}
		_ = w.Save(record) // the mark also ends with this process
	}
	return err
}

func (k *waking) mark(ctx context.Context) error {
	w, record := k.w, &k.record
	self, err := w.Processes.Lookup(w.Processes.Self())
	if err != nil {
		return err
	}
	record.Waker = shelf.Waker{Process: self.ID, Force: k.force}
	if err := w.Save(record); err != nil {
		if e, _ := w.Environment(ctx, record.Launch); e.Secrets == nil && record.Launch.Environment != "" && !k.force {
			return refusal(*record, "its variables are gone from memory, and cannot be checked while its record cannot be written")
		}
		w.Log.Warnf("warning: its record cannot be marked: %v", err)
	}
	return nil
}

func refusal(record shelf.Record, why string) error {
	return fmt.Errorf("%s was not woken: %s; press Enter in its pane, or give --force", model.Name(record), why)
}

// finish sees the agent start, and open the conversation.
func (k *waking) finish(ctx context.Context) error {
	w, record := k.w, k.record
	started, err := awaitAgent(ctx, w, record)
	if err != nil {
		err = fmt.Errorf("%s did not start, and is still parked; see its pane, %s: %w", model.Name(record), record.Pane.ID, err)
	}
	if err = cmp.Or(k.unmark(context.WithoutCancel(ctx), started), err); err != nil {
		return err
	}
	record.Resumer = started
	return settle(ctx, w, record, false, func(kind agent.Agent) error {
		return checkQuestion(ctx, w, kind, record.Pane.Ref)
	})
}

// unmark takes the waker's mark off the record, and notes the agent that has
// started, if one has. If the command refused, it types the line again and says why.
func (k *waking) unmark(ctx context.Context, started proctree.ID) (refused error) {
	w := k.w
	err := withRecord(ctx, w, k.record.ID, func(record shelf.Record) error {
		if record.Waker.Process != k.record.Waker.Process {
			return nil
		}
		if why := record.Waker.Refusal; why != "" {
			refused = errors.Join(refusal(record, why), prompt.HandBack(ctx, w, &record, true))
		}
		record.Waker, record.Resumer = shelf.Waker{}, cmp.Or(record.Resumer, started)
		return w.Save(&record)
	})
	if err != nil {
		w.Log.Debugf("cannot unmark the record of %s: %v", model.Name(k.record), err)
	}
	return refused
}

// awaitAgent returns the agent that the pane's shell starts. The shell's hooks may
// have the terminal first, and a wrapper may stand between the two.
func awaitAgent(ctx context.Context, w *world.World, record shelf.Record) (started proctree.ID, err error) {
	kind, err := w.Agent(record.Agent)
	if err != nil {
		return started, err
	}
	pane := record.Pane
	err = world.Until(ctx, 2*prompt.Timeout, func() (bool, error) {
		m, err := survey.NewMachine(w)
		if err != nil {
			return false, err
		}
		m.Identify([]agent.Agent{kind}, m.Table.Tree(pane.Shell.Process.PID))
		for _, root := range m.Roots() {
			if root.InForeground() {
				started = root.ID
				return true, nil
			}
		}
		if now, _ := w.Store.Load(record.ID); now.Waker.Refusal != "" {
			return true, nil
		}
		look, err := w.Look(ctx, pane.Ref)
		if err == nil && prompt.Listening(w, pane.Shell, look.Pane) && shell.Bare(look) && !shell.Cleared(look) {
			err = errors.New("the shell is back at its prompt")
		}
		return false, err
	})
	return started, err
}

// WakeAll wakes every session that is parked in a pane, each once the one before
// is running, and calls progress for each. It stops when the gate refuses.
func WakeAll(ctx context.Context, w *world.World, force bool, progress func(model.Parked, error)) error {
	v, err := survey.Quick(ctx, w)
	if err != nil {
		return err
	}
	for _, record := range v.Records {
		if state, _ := reconcile.Standing(w, v, record); state != shelf.Parked || record.Pane == nil || !w.Reaches(record) {
			continue
		}
		parked, err := Wake(ctx, w, record.ID, force)
		if errors.Is(err, park.ErrNoRoom) || ctx.Err() != nil {
			return err
		}
		if !errors.Is(err, ErrAwake) {
			progress(parked, err)
		}
	}
	return nil
}

// WakeIfWatched wakes the session parked in a pane of the tmux server at socket, if
// someone looks at that pane for all of dwell. Anything else is not an error.
func WakeIfWatched(ctx context.Context, w *world.World, socket, paneID string, dwell time.Duration) error {
	if !w.MayTouch(socket) {
		return nil
	}
	var id string
	err := world.Until(ctx, dwell, func() (lookedAway bool, err error) {
		panes, err := w.Terminal.Panes(ctx, socket)
		id = ""
		for _, pane := range panes {
			if pane.ID == paneID && pane.Watched && pane.Active {
				id = pane.Options[model.ParkedOption]
			}
		}
		return id == "", err
	})
	if !errors.Is(err, world.ErrTimeout) {
		return err
	}
	// Whoever is looking may have pressed Enter, or begun to edit the line.
	if _, err := wake(ctx, w, id, atTypedLine, false); !errors.Is(err, ErrAwake) && !errors.Is(err, errNotInPlace) && !errors.Is(err, survey.ErrNoMatch) {
		return err
	}
	return nil
}
