package park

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
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/iterm"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
)

// afterExit carries out the effects that follow the agent's exit.
func (d *driver) afterExit(ctx context.Context, effect Effect) error {
	w, attempt := d.w, d.record.Attempt
	switch effect {
	case FindHolder:
		world.Reached("exited", d.record)
		holder, err := world.Holder(d.kind, d.record.Conversation, nil)
		d.seen.Holder = holder.PID
		return err
	case EndHelpers:
		world.InParallel(attempt.Helpers, len(attempt.Helpers), func(helper *proctree.ID) { d.endHelper(ctx, *helper) })
	case Verify:
		return d.verify(ctx)
	case PutAway:
		d.trySave() // for others in the same worktree to see
		cards.PutAway(ctx, w, &d.record, attempt.Clean, attempt.Root)
	case Close:
		return d.close(ctx)
	case Respawn:
		return d.getShell(ctx)
	case Type:
		return prompt.HandBack(ctx, w, &d.record, d.seen.Restarted)
	case Tell:
		if err := prompt.Tell(w, d.record, attempt.Terminal); err != nil {
			w.Log.Debugf("cannot write to %s: %v", attempt.Terminal, err)
		}
	}
	return nil
}

func (d *driver) endHelper(ctx context.Context, helper proctree.ID) {
	// After a restart of the machine, even pid and start time can come round again.
	if process, err := d.w.Processes.Lookup(helper.PID); err != nil || process.Started.After(d.record.ParkedAt) {
		return
	}
	_ = d.w.End(ctx, helper) // the park is done either way
}

var errKilled = errors.New("something killed it before it could exit; its conversation is kept")

// verify notes what the exit did, and fails if the agent named another conversation.
func (d *driver) verify(ctx context.Context) error {
	w, record := d.w, &d.record
	if err := w.Store.CheckExit(record.Conversation, record.TranscriptSize); err != nil {
		w.Warn(record, err)
	}
	if world.Ending(d.kind, *record, record.ParkedAt) == agent.EndedAbruptly {
		w.Warn(record, errKilled)
	}
	if reviser, revises := d.kind.(agent.Reviser); revises {
		record.Launch = reviser.Revise(record.Launch, record.Conversation, record.End)
	}
	if tidier, remembers := d.kind.(agent.Tidier); remembers && !record.Attempt.BySignal {
		if err := tidier.ForgetExit(record.Conversation, record.ParkedAt); err != nil {
			w.Log.Debugf("the exit command stays in the prompt history of %s: %v", model.Name(*record), err)
		}
	}
	other := d.otherHint(ctx)
	if d.seen.Misnamed = other != ""; !d.seen.Misnamed {
		return nil
	}
	err := fmt.Errorf("as it left it named the conversation %s, not %s, so no command was typed", other, record.ID)
	if shelfErr := d.shelveOther(ctx, other); shelfErr != nil {
		err = fmt.Errorf("%w; that one cannot be put on the shelf: %w", err, shelfErr)
	}
	w.Warn(record, err)
	return err
}

// otherHint returns the conversation that the agent named as it left, if that is not
// the one on record. A hint that was in the pane beforehand is an earlier exit's.
func (d *driver) otherHint(ctx context.Context) string {
	if d.record.Pane == nil {
		return ""
	}
	look, err := d.w.Look(ctx, d.record.Pane.Ref)
	if err != nil {
		return "" // no pane, no hint
	}
	after, _ := d.w.Terminal.Text(ctx, look.Pane, 0)
	before, _ := d.w.Store.Read(d.record.ID, shelf.Screen)
	if hint := d.kind.ExitHint(after); hint != d.record.ID && hint != d.kind.ExitHint(string(before)) {
		return hint
	}
	return ""
}

// shelveOther gives a way back to the conversation that the agent named, since
// either of the two may be the one that its user wants.
func (d *driver) shelveOther(ctx context.Context, id string) error {
	w, old := d.w, d.record
	unlock, err := w.Lock(ctx, id, world.EchoTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	stored, _ := w.Store.Load(id) // a damaged record is replaced
	if stored.ID != "" && !stored.State.Archived() {
		return nil
	}

	record := shelf.Record{
		Revision: stored.Revision, Conversation: agent.Conversation{ID: id, Home: old.Home},
		Agent: old.Agent, AgentVersion: old.AgentVersion, Title: old.Title, Launch: old.Launch,
		State: shelf.Parked, Trigger: old.Trigger, LastActive: old.LastActive, ParkedAt: time.Now(),
		Warning: fmt.Sprintf("the agent of %s named this conversation as it left", old.ID),
	}
	record.Launch.Resume = slices.Clone(old.Launch.Resume)
	for i, word := range record.Launch.Resume {
		record.Launch.Resume[i] = strings.ReplaceAll(word, old.ID, id)
	}
	// Where a transcript is named after its conversation, the other lies beside it.
	if path := strings.ReplaceAll(old.Transcript, old.ID, id); path != old.Transcript {
		if history, err := d.kind.History(agent.Conversation{ID: id, Home: old.Home, Transcript: path}, 0); err == nil {
			record.Transcript, record.End = path, history.End
		}
	}
	return errors.Join(w.Save(&record), w.Store.Protect(record.Conversation))
}

func (d *driver) close(ctx context.Context) error {
	if d.record.Pane == nil {
		err := iterm.Close(ctx, d.record.Attempt.Terminal)
		if err != nil {
			d.w.Warn(&d.record, err)
		}
		return err
	}
	err := ClosePane(ctx, d.w, d.record)
	if err != nil {
		d.w.Log.Infof("the pane of %s stays open: %v", model.Name(d.record), err)
	}
	return err
}

// getShell starts a shell in a pane that has died with its agent. It always names
// the shell: the pane's own command would start the agent again, prompt and all.
func (d *driver) getShell(ctx context.Context) error {
	w, pane, attempt := d.w, d.record.Pane, d.record.Attempt
	if attempt.RemainOnExit == nil {
		return nil
	}
	err := world.Until(ctx, prompt.Timeout, func() (bool, error) {
		look, err := w.Look(ctx, pane.Ref)
		if err != nil {
			return false, err
		}
		if look.Dead {
			return false, w.Terminal.Respawn(ctx, look.Pane, shell.Start(pane.Shell, d.record.Launch.Dir))
		}
		// The pane's first process is the old one until it has been seen to die.
		root, err := w.Processes.Lookup(look.PID)
		if err != nil || root.ID == attempt.Root {
			return false, nil
		}
		pane.Shell.Process = root.ID
		return true, nil
	})
	if err != nil {
		return err
	}
	return d.setRemainOnExit(ctx, *attempt.RemainOnExit)
}
