package scenario

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

func TestChoicesMadeInTheSessionComeBack(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		flags []string
		// mode is what the footer says after one Shift-Tab.
		mode    string
		askOnce bool
	}{
		"since the last prompt":  {flags: []string{"--permission-mode", "acceptEdits"}, mode: "plan mode on"},
		"before the last prompt": {flags: []string{"--permission-mode", "default"}, mode: "accept edits on", askOnce: true},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			a := l.Claude(lab.Launch{Flags: append(c.flags, "--model", "opus")})
			a.Submit("/model sonnet")
			a.Until("the model to be set", func() bool {
				// The real one warns that a switch loses its cache.
				if strings.Contains(a.Screen(), "Switch model?") {
					a.Keys("Enter")
				}
				return strings.Contains(a.Screen(), "Set model to")
			})
			a.Keys("BTab")
			a.WaitFor(c.mode)
			if c.askOnce {
				a.Ask("go on")
			}

			waitUntilDue(l, a)
			l.ParkNow("--idle", "0").WantParked(a)
			t.Log(a.CommandLine())
			if sent := a.Resume(); !strings.Contains(sent.Model, "sonnet") {
				t.Errorf("resumed with %s", sent.Model)
			}
			a.WaitFor(c.mode)
		})
	}
}

// waitUntilDue waits for a session to have no reason to be left running.
func waitUntilDue(l *lab.Lab, a *lab.Agent) {
	a.Until("the session to be safe to park", func() bool { return l.List("--idle", "0").Of(a).Action == "park" })
}

// Whoever has left bypass mode must not be put back in it.
func TestRealBypassModeThatWasLeftStaysLeft(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.WithEnv("IS_SANDBOX=1")) // the lab's user is root in its namespace
	l.Set("survey.cpu_quiet", "60s")
	a := l.Claude(lab.Launch{Flags: []string{"--dangerously-skip-permissions"}})
	footer := regexp.MustCompile(`[⏵⏸] .*? on\b`)
	for mode := ""; !strings.Contains(mode, "manual mode on"); {
		a.Until("another mode", func() bool {
			now := footer.FindString(a.Screen())
			changed := now != "" && now != mode
			mode = cmp.Or(now, mode)
			return changed
		})
		if !strings.Contains(mode, "manual mode on") {
			a.Keys("BTab")
		}
	}

	l.ParkNow("--idle", "0").WantParked(a)
	t.Log(a.CommandLine())
	a.Resume()
	a.WaitFor("manual mode on")
}

func TestRealTurnInTheFirstSecondsIsBusy(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{State: lab.Fresh, Flags: []string{mockapi.WriteEssay}})
	a.Until("the turn to begin", func() bool { return len(a.Requests()) > 0 && a.Transcript() != "" })
	l.ParkNow("--idle", "0").WantSkipped(a, "busy")

	a.Keys("Escape")
	a.WaitFor("Interrupted")
	waitUntilDue(l, a)
}

// These commands write in the user's name, and no reply follows.
func TestRealLocalCommandsOpenNoTurn(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	for _, c := range []struct{ command, shown string }{
		{"/context", "Free space"}, {"/rename survey", "renamed"}, {"/compact", "Compacted"},
	} {
		a.Submit(c.command)
		a.Until(c.shown, func() bool { return strings.Contains(a.History(), c.shown) })
		t.Log(c.command, l.List("--idle", "0").Of(a).Skip)
		waitUntilDue(l, a)
	}
}
