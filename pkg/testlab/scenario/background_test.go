package scenario

import (
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestRealBackgroundSessionIsCountedAndLeftAlone(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	a.Keys("Left")
	a.WaitFor("moved to the background")
	worker := func(reason string) (found lab.Listed) {
		l.Until("a worker of which it is said: "+reason, func() bool {
			return slices.ContainsFunc(l.List().Sessions, func(s lab.Listed) bool {
				found = s
				return s.ID != "" && s.ID != a.SessionID && strings.Contains(s.Skip[0].Detail, reason)
			})
		})
		return found
	}
	job := worker("claude stop").ID[:8]
	a.Keys("Escape")
	a.WaitFor("for agents")
	worker("open in a terminal")

	if view := l.ParkNow("--idle", "0").WantSkipped(a, "background"); len(view.Skip) != 1 {
		t.Errorf("an empty prompt has the reasons %v", view.Skip)
	}
	for _, id := range []string{a.SessionID, job} {
		l.Reaper("park", "--force", id).WantCode(1)
		if said := l.Reaper("send", id, "hello").WantCode(1).Stderr; !strings.Contains(said, "takes no message") {
			t.Errorf("send said %q", said)
		}
	}

	a.Type(lab.DraftText)
	a.WaitFor(lab.DraftText)
	a.Kill()
	worker("claude stop " + job)
	type account struct {
		Total      int64 `json:"total_bytes"`
		Background int64 `json:"background_bytes"`
	}
	if got := lab.Decode[struct{ Account account }](l.Reaper("status", "--json")).Account; got.Background == 0 || got.Total != got.Background {
		t.Errorf("once its pane has gone, the account is %+v", got)
	}

	// The day that a stop keeps the draft, workers can be parked.
	l.Run("claude", "stop", job).WantCode(0)
	pane := l.Shell(lab.Bash)
	pane.Run("claude attach " + job)
	pane.WaitFor("for agents")
	if strings.Contains(pane.Screen(), lab.DraftText) {
		t.Error("claude stop kept the draft")
	}
}
