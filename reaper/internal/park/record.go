package park

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/iterm"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// savedHistory is how many lines of scrollback are saved with the screen.
const savedHistory = 400

// write puts the way back on disk.
func (j *Job) write(ctx context.Context, w *world.World, s *model.Live, look tmuxctl.Look) (shelf.Record, error) {
	record := s.Record()
	if holder, err := world.Holder(s.Kind, s.Conversation, s.Owns); err != nil {
		return record, err
	} else if holder.PID != 0 {
		return record, model.Object(agent.Unsupported, survey.OpenElsewhere)
	}

	record.State, record.Trigger, record.ParkedAt, record.Freed = shelf.Parking, j.Trigger, time.Now(), s.Memory
	record.Oversized = j.Oversized()
	attempt := &shelf.Attempt{Phase: model.Recorded, Since: record.ParkedAt, BySignal: j.bySignal(s), Close: j.Close}
	if record.Attempt = attempt; j.Shelving != nil {
		record.Shelving, attempt.Clean = j.Shelving.Record, j.Shelving.Clean
	}
	for _, helper := range s.Tree[1:] {
		attempt.Helpers = append(attempt.Helpers, helper.ID)
	}
	if previous, err := w.Store.Load(s.ID); err == nil {
		if previous.State == shelf.Parking {
			return record, model.Object(agent.Backoff, survey.StillOpen)
		}
		attempt.Previous, record.Revision = &previous, previous.Revision
	} else if !errors.Is(err, fs.ErrNotExist) {
		w.Log.Warnf("replacing a record: %v", err)
	}
	if err := noteHost(ctx, w, attempt, s); err != nil {
		return record, err
	}

	if err := j.store(ctx, w, s, &record, look); err != nil {
		if attempt.Previous == nil {
			err = errors.Join(err, w.Store.Withdraw(record.ID))
		} else {
			err = errors.Join(err, w.Store.DropGuard(record.Conversation))
		}
		return record, fmt.Errorf("cannot write the way back: %w", err)
	}
	return record, nil
}

// noteHost records what will become of the agent's terminal when it exits.
func noteHost(ctx context.Context, w *world.World, attempt *shelf.Attempt, s *model.Live) error {
	root := s.Tree[0]
	switch {
	case s.Pane == nil:
		attempt.Terminal, _ = shell.Terminal(root.Process) // with none, there is nobody to tell
		attempt.InITerm = iterm.Hosts(root.Getenv) && root.Getenv("TMUX") == ""
		if parent, err := w.Processes.Lookup(root.Parent); err == nil && shell.Known(parent.Name) {
			attempt.Root = parent.ID
		}
	case s.Shell.Process.PID == 0: // the pane would die with it
		own, err := w.Terminal.OwnOption(ctx, *s.Pane, remainOnExit)
		if err != nil {
			return err
		}
		attempt.RemainOnExit, attempt.Root = &own, s.Process
		if n := len(s.Parents); n > 0 {
			attempt.Root = s.Parents[n-1].ID
		}
	}
	return nil
}

// store writes the record last, so that one which exists has all its files.
func (j *Job) store(ctx context.Context, w *world.World, s *model.Live, record *shelf.Record, look tmuxctl.Look) (err error) {
	if err := w.SaveEnvironment(ctx, s); err != nil {
		return err
	}
	if record.Pane != nil {
		text, err := w.Terminal.Text(ctx, look.Pane, savedHistory)
		if err != nil {
			return err
		}
		rows := shell.Rows(look)
		above := strings.Join(rows[:min(model.ReadScreen(j.Kind, look).Above, len(rows))], "\n")
		secrets := environ.Secrets{Env: slices.Concat(s.Origin.Env, s.Tree[0].Env), Flags: s.Withheld}
		if err := errors.Join(
			w.Store.Write(record.ID, shelf.Screen, []byte(secrets.Mask(text))),
			w.Store.Write(record.ID, shelf.LastScreen, []byte(secrets.Mask(above))),
		); err != nil {
			return err
		}
	}
	if j.Shelving != nil {
		if err := w.SaveCard(record.ID, j.Shelving.Card); err != nil {
			return err
		}
	}
	if record.TranscriptSize, err = w.Store.GuardExit(record.Conversation); err != nil {
		return err
	}
	return w.Save(record)
}
