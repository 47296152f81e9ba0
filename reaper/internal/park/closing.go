package park

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/finished"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// PlanClosing settles whether the job's window is closed instead of parked. It
// stands apart from the decision because it asks Drover.
func (j *Job) PlanClosing(ctx context.Context, w *world.World) {
	if j.Why = j.whyKeepWindow(ctx, w); j.Why == "" {
		j.Close, j.Why = true, "it had finished"
	}
}

func (j *Job) whyKeepWindow(ctx context.Context, w *world.World) string {
	switch policy := w.Settings.Schedule.CloseFinished; {
	case j.Request.NoClose:
		return "--no-close was given"
	case policy == model.CloseNever:
		return "close_finished is never"
	case policy == model.CloseAuto && !w.Projects.HasDrover():
		return "close_finished is auto, which needs Drover"
	case j.Urgent || j.Oversized():
		return "parking for memory closes no window"
	case j.Unfinished != "":
		return j.Unfinished
	}
	if why := cmp.Or(j.Doubt(), finished.Reply(j.FinalReply, w.Settings.Schedule.Owners), whyWindowStays(*j.Pane)); why != "" {
		return why
	}
	if len(j.Survey.Machine.Table.Tree(j.Pane.PID)) > len(j.Tree)+len(j.Parents) {
		return errCrowded.Error()
	}
	return w.Projects.Drover(ctx, j.ID)
}

var errCrowded = errors.New("something else runs in its pane")

// whyWindowStays says why closing the pane would take more than a finished session's window.
func whyWindowStays(pane tmuxctl.Pane) string {
	for _, name := range model.CloseOptions {
		if model.IsOff(pane, name) {
			return name + " is off"
		}
	}
	switch {
	case model.KeptBy(pane) != "":
		return model.KeptBy(pane) + " is set"
	case pane.Watched:
		return "a tmux client is showing its pane"
	case pane.Window.Panes > 1:
		return "its window has other panes"
	case pane.Window.Linked:
		return "its window is linked into another session"
	case pane.Window.Siblings == 0:
		return "its window is the last of its tmux session"
	}
	return ""
}

// emptyTimeout is how long a pane that is to be closed may take to empty.
const emptyTimeout = 5 * time.Second

// ClosePane closes a parked session's pane, if all that allowed it still holds
// and the pane empties in time. The error says why it did not.
func ClosePane(ctx context.Context, w *world.World, record shelf.Record) error {
	err := world.Until(ctx, emptyTimeout, func() (bool, error) {
		look, err := w.Look(ctx, record.Pane.Ref)
		if err != nil {
			return false, err
		}
		// Whoever shelves a session has asked for its pane to go, wherever that is.
		if why := whyWindowStays(look.Pane); why != "" && record.Shelving == nil {
			return false, errors.New(why)
		}
		table, err := w.Processes.Snapshot()
		if err != nil || !look.Dead && !holdsOnly(table, look.PID, record.Pane.Shell.Process) {
			return false, err
		}
		return true, w.Terminal.Close(ctx, look.Pane)
	})
	if errors.Is(err, world.ErrTimeout) {
		return errCrowded
	}
	return err
}

// holdsOnly reports whether the pane that begins at root runs nothing but its
// shell, and the shells that started that one.
func holdsOnly(table *proctree.Table, root int, shell proctree.ID) bool {
	tree := table.Tree(root)
	for i := 1; i < len(tree); i++ {
		if tree[i].Parent != tree[i-1].PID {
			return false
		}
	}
	return len(tree) > 0 && tree[len(tree)-1].ID == shell
}
