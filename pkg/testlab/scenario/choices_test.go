package scenario

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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

// cycleTo presses Shift-Tab until the footer names a mode.
func cycleTo(a *lab.Agent, wanted string) {
	for mode := ""; !strings.Contains(mode, wanted); {
		a.Until("another mode", func() bool {
			now := modeFooter.FindString(a.Screen())
			changed := now != "" && now != mode
			mode = cmp.Or(now, mode)
			return changed
		})
		if !strings.Contains(mode, wanted) {
			a.Keys("BTab")
		}
	}
}

// Whoever has left bypass mode must not be put back in it, by an alias or by the settings.
func TestRealModeIsTheOneThatWasParked(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.WithEnv("IS_SANDBOX=1")) // the lab's user is root in its namespace
	l.Set("survey.cpu_quiet", "60s")
	ways := inEachShell("alias claude='claude --dangerously-skip-permissions'\nclaude")
	ways[1].line = strings.Replace(ways[1].line, "\n", "\ncommand ", 1)
	agents := startAll(l, append(ways,
		way{line: `claude --settings '{"permissions":{"defaultMode":"bypassPermissions"}}'`},
		way{line: "claude --allow-dangerously-skip-permissions"},
	)...)
	modes := []string{"plan mode on", "plan mode on", "manual mode on", "manual mode on", "bypass permissions on"}
	for i, a := range agents {
		cycleTo(a, modes[i])
	}

	l.Script("yolo", `claude --dangerously-skip-permissions "$@"; rm -f ~/lock`)
	launched := startAll(l, way{line: "yolo"})[0]
	launched.Tmux("set-option", "-p", "@reaper-launcher", "yolo")
	waitUntilDue(l, launched)
	cycleTo(launched, "plan mode on")
	l.List("--idle", "0").WantSkipped(launched, "unknown-flag")

	parkAll(l, agents...)
	agents[0].Keys("C-u")
	agents[0].Paste(l.Status().Of(agents[0]).Resume) // the plain command passes the alias too
	for _, a := range agents {
		a.Keys("Enter")
	}
	for i, a := range agents {
		a.WantResumed()
		a.WaitFor(modes[i])
	}
}

func TestRealEffortFoldersAndHistoryComeBack(t *testing.T) {
	l := newLab(t)
	lib := filepath.Dir(l.WriteFile("my lib/README", ""))
	a := l.Claude(lab.Launch{Flags: []string{"--effort", "high"}})
	trust := func() {
		a.WaitFor("Yes, add it")
		a.Until("the answer to be taken", func() bool {
			screen := a.Screen()
			time.Sleep(time.Second) // it refuses keys that come sooner than a person could read it
			if strings.Contains(screen, "❯ Yes, add it") {
				a.Keys("Enter")
			} else if strings.Contains(screen, "Yes, add it") {
				a.Keys("Down")
			}
			return !strings.Contains(screen, "Yes, add it")
		})
	}
	a.Submit("/effort max")
	a.WaitFor("Set effort level to max")
	a.Submit("/add-dir " + lib)
	trust()
	a.WaitFor("Yes, for this session")
	a.Until("the folder to be added", func() bool {
		a.Keys("Enter")
		return strings.Contains(a.Screen(), "as a working directory")
	})
	a.Ask("my last prompt")
	waitUntilDue(l, a)
	parkAll(l, a)
	a.WaitFor("ask again")

	wantRefusal(t, l.Reaper("send", a.SessionID, "hello"), 1, "Adding a new directory")
	if waiting := l.List().Sessions; len(waiting) != 1 || waiting[0].Skip[0].Code != "dialog" {
		t.Errorf("list shows %+v", waiting)
	}
	trust()
	a.Until("the input box", func() bool { _, drawn := a.Box(); return drawn })
	a.Keys("Up")
	a.Until("the last prompt to be recalled", func() bool { text, _ := a.Box(); return strings.TrimSpace(text) == "my last prompt" })
	a.Keys("C-e", "C-u")
	if sent := a.WantResumed(); sent.Effort != "max" || !slices.Contains(a.Inherited().Args, lib) {
		t.Errorf("resumed with the effort %s and %q", sent.Effort, a.Inherited().Args)
	}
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
