package scenario

// These tests leave it unclear whether a session is at rest, or which one is meant.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

func TestStandinUnknownToolIsNamedAndCountedAndOutlastsPressure(t *testing.T) {
	l := pressureLab(t)
	l.Set("metrics.listen", "127.0.0.1:0")
	l.Set("survey.every", "200ms")
	l.Set("pressure.budget", "1MiB")
	doubted := l.Claude(lab.Launch{Flags: []string{"-n", "pioneer"}})
	doubted.Ask(mockapi.Tool("Unheard", "{}"))
	known := l.Claude(lab.Launch{})

	daemon := l.Daemon()
	known.WaitParked()
	letSurveysPass(l, 2)
	l.List().WantSkipped(doubted, "active")
	for kind, want := range map[string]float64{"tool": 1, "entry": 0, "footer": 0} {
		if got := daemon.Metric(fmt.Sprintf(`reaper_unknown_items{agent="claude",kind=%q}`, kind)); got != want {
			t.Errorf("the metric counts %v of the kind %s, want %v", got, kind, want)
		}
	}
	said := strings.Join(strings.Fields(l.Reaper("doctor").Stdout), " ")
	if !strings.Contains(said, `unknown item claude's tool "Unheard" holds back pioneer`) {
		t.Errorf("doctor says: %s", said)
	}
}

func TestStandinPaneIDNamesOneServersPane(t *testing.T) {
	l := newLab(t)
	kept := l.Claude(lab.Launch{})
	kept.Tmux("set-option", "-p", "@reaper-keep", "on")
	meant := l.Claude(lab.Launch{In: l.ShellOnAnotherServer("second"), Env: []string{"CLAUDE_CONFIG_DIR=" + l.ConfigDir("second")}})
	l.Set("survey.tmux_sockets", []string{l.Socket, meant.Format("#{socket_path}")})
	if kept.ID != meant.ID {
		t.Fatalf("the panes are %s and %s", kept.ID, meant.ID)
	}
	wantRefused := func(commands ...[]string) {
		t.Helper()
		for _, command := range commands {
			if r := l.Reaper(command...); r.Code == 0 || !strings.Contains(r.Stderr, "several tmux servers") {
				t.Errorf("reaper %v: exit code %d, and %q", command, r.Code, r.Stderr)
			}
		}
	}
	wantRefused([]string{"park-now", "--only", meant.ID}, []string{"park", meant.ID}, []string{"send", meant.ID, "hello"}, []string{"doctor", "--session", meant.ID})

	enter := func(a *lab.Agent) { l.Setenv("TMUX", a.Format("#{socket_path},#{pid},0")) }
	enter(meant)
	l.ParkNow("--only", meant.ID).WantParked(meant)
	wantRunning(t, []*lab.Agent{kept}, true)

	enter(kept)
	l.ParkNow("--only", kept.ID).WantParked(kept)
	l.Setenv("TMUX", "")
	wantRefused([]string{"wake", meant.ID}, []string{"resume", meant.ID}, []string{"show", meant.ID}, []string{"drop", meant.ID})

	enter(meant)
	l.Reaper("wake", meant.ID).WantCode(0)
	if state := l.Status().Of(kept).State; state != "parked" {
		t.Errorf("the other server's session is now %q", state)
	}
}

func TestStandinIdleTimeRunsFromWhenTheViewerLeft(t *testing.T) {
	l := newLab(t)
	l.Set("survey.every", "200ms")
	read, unread := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	read.Attach()
	l.Daemon()
	// The one that was read has been quiet for longer.
	l.Until("both to have been quiet for a while", func() bool { return l.List().Of(unread).IdleSeconds >= 2 })
	l.Pane("%0").Select()

	list := l.List()
	if viewed, other := list.Of(read).IdleSeconds, list.Of(unread).IdleSeconds; viewed >= other {
		t.Errorf("the session that was just read has been idle for %v s, and the other for %v s", viewed, other)
	}
}
