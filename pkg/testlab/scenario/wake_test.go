package scenario

import (
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// parkAll parks the agents in one pass.
func parkAll(l *lab.Lab, agents ...*lab.Agent) {
	var panes []string
	for _, a := range agents {
		panes = append(panes, a.ID)
	}
	pass := l.ParkNow("--no-close", "--only", strings.Join(panes, ","))
	for _, a := range agents {
		pass.WantParked(a)
	}
}

// wantRefusal fails unless a command failed, and said why.
func wantRefusal(t *testing.T, r lab.Result, code int, why string) {
	t.Helper()
	if r.Code != code || !strings.Contains(r.Stderr, why) {
		t.Errorf("exit code %d with %q, want %d with %q", r.Code, r.Stderr, code, why)
	}
}

func TestWakeInEveryShellAfterAResize(t *testing.T) {
	t.Parallel()
	for _, shell := range lab.Shells {
		t.Run(string(shell), func(t *testing.T) {
			l := newLab(t)
			a := l.Claude(lab.Launch{Shell: shell})
			for _, size := range [][2]int{{60, 20}, {140, 40}} {
				parkAll(l, a)
				a.Resize(size[0], size[1])
				l.Reaper("wake", a.ID).WantCode(0)
				if state := l.Status().Of(a).State; state != "resumed" {
					t.Errorf("the session is %s", state)
				}
				a.WantResumed()
			}
			if again := l.Reaper("wake", a.SessionID).WantCode(0); !strings.Contains(again.Stdout, "already running") {
				t.Errorf("a second wake said %q", again.Stdout)
			}
		})
	}
}

func TestStandinWakeTouchesNoEditedLine(t *testing.T) {
	t.Parallel()
	for _, shell := range []lab.Shell{lab.Bash, lab.Zsh, lab.Fish} {
		t.Run(string(shell), func(t *testing.T) {
			l := newLab(t)
			a := l.Claude(lab.Launch{Shell: shell})
			parkAll(l, a)
			typed := a.CommandLine()
			for _, edit := range []struct{ do, undo []string }{
				{[]string{"x"}, []string{"BSpace"}},
				{[]string{"C-a", "#", "C-e"}, []string{"C-a", "C-d", "C-e"}},
				{[]string{"C-a", "x", "Space", "C-e"}, []string{"C-a", "C-d", "C-d", "C-e"}},
			} {
				before, _ := a.Cursor()
				a.Keys(edit.do...)
				a.Until("the edit", func() bool { return a.CommandLine() != typed })
				wantRefusal(t, l.Reaper("wake", a.ID), 1, "does not hold exactly")
				a.Keys(edit.undo...)
				a.Until("the edit to be undone", func() bool {
					column, _ := a.Cursor()
					return column == before && a.CommandLine() == typed
				})
			}
			a.Tmux("copy-mode")
			wantRefusal(t, l.Reaper("wake", a.ID), 1, "copy mode")
			a.Keys("-X", "cancel")
			l.Reaper("wake", a.ID).WantCode(0)
			a.WantResumed()
		})
	}
}

func TestStandinWakeKnowsAReusedPaneID(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)
	command := a.CommandLine()
	l.RestartTmux()
	twin := l.Shell(lab.Bash)
	twin.Paste(command)
	twin.WaitFor(a.SessionID)
	if twin.ID != a.ID {
		t.Fatalf("the new pane is %s, not %s", twin.ID, a.ID)
	}
	wantRefusal(t, l.Reaper("wake", a.ID), 1, "cannot be woken in place")
	if line := twin.CommandLine(); line != command {
		t.Errorf("the other pane's line is now %q", line)
	}
}

func TestStandinWakeAllAndTheGate(t *testing.T) {
	l := newLab(t)
	first, second, edited := l.Claude(lab.Launch{}), l.Claude(lab.Launch{Root: true}), l.Claude(lab.Launch{})
	l.Claude(lab.Launch{State: lab.Draft})
	parkAll(l, first, second, edited)

	l.Set("pressure.budget", "2MiB")
	l.Set("pressure.refuse_below", "1MiB")
	for _, args := range [][]string{{"wake", first.ID}, {"wake", "--all"}, {"send", first.ID, "hello"}} {
		wantRefusal(t, l.Reaper(args...), 69, "close or park a session first")
	}
	l.Set("pressure.budget", "off")

	edited.Type(" --fork-session")
	edited.WaitFor("--fork-session")
	all := l.Reaper("wake", "--all")
	wantRefusal(t, all, 1, "does not hold exactly")
	if n := strings.Count(all.Stdout, "woke "); n != 2 {
		t.Errorf("woke %d sessions, want 2", n)
	}
	first.WantResumed()
	second.WantResumed()
}

func TestStandinWakeOutlastsAHookAndReportsAFailure(t *testing.T) {
	l := newLab(t)
	pane := l.Shell(lab.Zsh)
	pane.Run("chpwd() { sleep 0.5; [[ ! -e ~/broken ]] || hash reaper=$commands[false] }")
	a := l.Claude(lab.Launch{In: pane})
	parkAll(l, a)
	l.Reaper("wake", a.ID).WantCode(0)
	a.WantResumed()

	parkAll(l, a)
	l.WriteFile("broken", "")
	wantRefusal(t, l.Reaper("wake", a.ID), 1, "did not start")
	a.WaitRecord("parked")
}

func TestStandinMarksComeAndGo(t *testing.T) {
	l := newLab(t)
	woken, named := l.Claude(lab.Launch{}), l.Claude(lab.Launch{Name: "mine"})
	entered, moved := l.Claude(lab.Launch{}), l.Claude(lab.Launch{Shell: lab.Fish})
	dropped := l.Claude(lab.Launch{Shell: lab.Dash})
	all := []*lab.Agent{woken, named, entered, moved, dropped}
	parkAll(l, all...)
	for _, a := range all {
		want := a.SessionID + " Repo survey"
		if a == named {
			want = a.SessionID + " mine"
		}
		if got := a.Format("#{@reaper-parked} #{window_name}"); got != want {
			t.Errorf("pane %s is marked %q, want %q", a.ID, got, want)
		}
	}

	l.Reaper("wake", woken.ID).WantCode(0)
	l.Reaper("wake", named.ID).WantCode(0)
	l.Reaper("drop", dropped.SessionID).WantCode(0)
	l.Shell(lab.Bash).Run("reaper resume " + moved.SessionID)
	entered.Resume()
	l.Daemon()
	for _, a := range all {
		want := "|1"
		if a == named {
			want = "|0"
		}
		a.Until("the marks to go", func() bool { return a.Format("#{@reaper-parked}|#{automatic-rename}") == want })
	}
	moved.WaitPrompt()
	dropped.WaitPrompt()
}

func TestStandinCommandIsErasedBeneathCopyMode(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)
	a.Tmux("copy-mode")
	l.Shell(lab.Bash).Run("reaper resume " + a.SessionID)
	a.Until("the mark to go", func() bool { return a.Format("#{@reaper-parked}") == "" })
	if a.Format("#{pane_in_mode}") != "1" {
		t.Error("its reader was thrown out of copy mode")
	}
	a.WaitPrompt()
}

func TestStandinDropLeavesAnEditedLine(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)
	typeAndSee(a, " --verbose")
	edited := a.CommandLine()
	l.Reaper("drop", a.SessionID).WantCode(0)
	typeAndSee(a, " #") // after any key of reaper's
	if line := a.CommandLine(); line != edited+" #" {
		t.Errorf("the command line is %q", line)
	}
}

func TestStandinPaneOutsideTmuxSocketsIsNotTouched(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)
	l.Set("survey.tmux_sockets", []string{l.Home + "/another.sock"})
	wantRefusal(t, l.Reaper("wake", a.SessionID), 1, "not among tmux_sockets")
	l.Reaper("drop", a.SessionID).WantCode(0)
	if mark := a.Format("#{@reaper-parked}"); mark != a.SessionID {
		t.Errorf("the pane's mark is %q", mark)
	}
}
