package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestASessionIsNamedByItsPaneAsThatStandsNow(t *testing.T) {
	l := newShelfLab(t)
	a := l.Claude(lab.Launch{})
	follower := l.StartReaper("log", "--follow", "--json")
	l.Until("it to be parked", func() bool { return l.Reaper("park-now", "--only", a.SessionID).Code == 0 })
	a.WaitParked()

	old := a.Format("#S:#I.#P")
	l.Tmux("move-window", "-d", "-s", a.ID, "-t", a.Format("#S")+":42")
	target := a.Format("#S:#I.#P")
	l.wantText("status", l.Reaper("status").Stdout, target, "1 session parked")
	l.Reaper("wake", old).WantCode(1)
	l.Reaper("wake", target).WantCode(0)
	l.wantText("waking twice", l.Reaper("wake", target).WantCode(0).Stdout, "already running")

	l.Until("it to be parked again", func() bool { return l.Reaper("park-now", "--only", target).Code == 0 })
	a.WaitParked()
	a.Keys("C-c")
	a.WaitPrompt()
	a.Run("reaper why")
	a.WaitFor("on request")
	a.WaitPrompt()
	a.Run("reaper resume")
	a.WaitRecord("resumed")
	l.wantText("log --follow", follower.Stop().WantCode(0).Stdout, `"kind":"park"`, `"kind":"resume"`)
}

func TestADryRunOfParkListsWhatWouldGo(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Repo("shop")
	for name, content := range map[string]string{".gitignore": "node_modules/\n", "package.json": "{}", "node_modules/left-pad/index.js": "pad"} {
		path := filepath.Join(tree, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	a := l.Claude(lab.Launch{Dir: tree})
	var plan lab.Result
	l.Until("it to be quiet", func() bool { plan = l.Reaper("park", "--dry-run", a.SessionID); return plan.Code == 0 })
	l.wantText("the plan", plan.Stdout, "stop its agent", `remove "node_modules"`, "close its pane")
	if strings.Contains(plan.Stdout, "works in the tree") || !a.Alive() || !l.exists(tree, "node_modules") || l.notice(tree) != "" || l.exists(l.StateDir, "sessions") {
		t.Fatalf("the dry run changed something, or took the session for a stranger:\n%s", plan.Stdout)
	}

	a.Become(lab.Draft)
	l.wantText("the refusal", l.Reaper("park", "--dry-run", a.SessionID).WantCode(1).Stderr, "draft")
	l.wantText("list", l.Reaper("list").Stdout, "clear the input box")
	l.wantText("why", l.Reaper("why", a.ID).WantCode(0).Stdout, "clear the input box")
}
