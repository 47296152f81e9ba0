package survey

import (
	"testing"
	"time"

	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/tmuxctl"
)

func TestVisitedSince(t *testing.T) {
	window := func(previous bool, siblings int) tmuxctl.Pane {
		return tmuxctl.Pane{Window: tmuxctl.Window{Previous: previous, Siblings: siblings}}
	}
	for name, test := range map[string]struct {
		before, now tmuxctl.Pane
		want        bool
	}{
		"switched to and from":       {window(false, 2), window(true, 2), true},
		"left for a new window":      {window(false, 2), window(true, 3), true},
		"left before the survey":     {window(true, 2), window(true, 2), false},
		"another window has closed":  {window(false, 2), window(true, 1), false},
		"attached and detached":      {tmuxctl.Pane{Left: 50}, tmuxctl.Pane{Left: 200}, true},
		"detached before the survey": {tmuxctl.Pane{Left: 200}, tmuxctl.Pane{Left: 200}, false},
		"selected by a script":       {tmuxctl.Pane{}, tmuxctl.Pane{Left: 50}, false},
	} {
		old := &model.Live{Pane: &test.before}
		if old.LastActive = time.Unix(100, 0); visitedSince(old, test.now) != test.want {
			t.Errorf("%s: got %t", name, !test.want)
		}
	}
}
