package reaper

import (
	"context"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/finished"
	"github.com/reaper/reaper/tmuxctl"
)

// planClosing settles, for each session that is to be parked, whether its window
// is closed instead. It stands apart from the decision because it asks Drover.
func (r *Reaper) planClosing(ctx context.Context, table *proctree.Table, verdicts []*verdict, request Request) {
	inParallel(verdicts, parallelParks, func(v *verdict) {
		if !v.chosen {
			return
		}
		if v.why = r.whyKeepWindow(ctx, table, v, request); v.why == "" {
			v.close, v.why = true, "it had finished"
		}
	})
}

func (r *Reaper) whyKeepWindow(ctx context.Context, table *proctree.Table, v *verdict, request Request) string {
	policy := r.settings.Schedule.CloseFinished
	switch {
	case request.NoClose:
		return "--no-close was given"
	case policy == CloseNever:
		return "close_finished is never"
	case policy == CloseAuto && !finished.HasDrover():
		return "close_finished is auto, which needs Drover"
	case v.short != nil || request.Free > 0:
		return "parking for memory closes no window"
	case v.Unfinished != "":
		return v.Unfinished
	}
	if why := finished.Reply(v.FinalReply, r.settings.Schedule.Owners); why != "" {
		return why
	}
	if why := whyWindowStays(*v.pane); why != "" {
		return why
	}
	if len(table.Tree(v.pane.PID)) > len(v.tree)+len(v.parents) {
		return somethingElseRuns
	}
	return finished.Drover(ctx, v.ID)
}

const somethingElseRuns = "something else runs in its pane"

// whyWindowStays says why closing the pane would take more than a finished session's window.
func whyWindowStays(pane tmuxctl.Pane) string {
	for _, name := range closeOptions {
		if isOff(option(pane, name)) {
			return name + " is off"
		}
	}
	switch {
	case keptBy(pane) != "":
		return keptBy(pane) + " is set"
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

// closePane closes a parked session's pane, if all that allowed it still holds
// and the pane empties in time. It returns why it did not.
func closePane(ctx context.Context, record shelf.Record) (whyNot string) {
	err := until(ctx, emptyPatience, func() (bool, error) {
		look, err := lookAt(ctx, record.Pane.Ref)
		if err != nil {
			return false, err
		}
		// Whoever shelves a session has asked for its pane to go, wherever that is.
		if whyNot = whyWindowStays(look.Pane); whyNot != "" && record.Shelving == nil {
			return true, nil
		}
		table, err := proctree.Snapshot()
		if err != nil {
			return false, err
		}
		if whyNot = somethingElseRuns; !look.Dead && !holdsOnly(table, look.PID, record.Pane.Shell.Process) {
			return false, nil
		}
		whyNot = ""
		return true, look.Close(ctx)
	})
	if err != nil && whyNot == "" {
		return err.Error()
	}
	return whyNot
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
