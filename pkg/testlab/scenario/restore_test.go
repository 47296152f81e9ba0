package scenario

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// endTmuxServer ends the lab's server by a signal, and starts no other.
func endTmuxServer(t *testing.T, l *lab.Lab, signal syscall.Signal) {
	t.Helper()
	pid, err := strconv.Atoi(l.Tmux("display-message", "-p", "#{pid}"))
	if err == nil {
		err = syscall.Kill(pid, signal)
	}
	if err != nil {
		t.Fatal(err)
	}
	l.Until("the tmux server to end", func() bool { return !lab.Alive(pid) })
}

// wantRestored runs restore, which must give a window to these agents and no others.
func wantRestored(t *testing.T, l *lab.Lab, agents ...*lab.Agent) {
	t.Helper()
	out := l.Reaper("restore").WantCode(0).Stdout
	if n := strings.Count(out, "restored "); n != len(agents) {
		t.Fatalf("restored %d sessions, want %d:\n%s", n, len(agents), out)
	}
	for _, a := range agents {
		a.Pane = l.Pane(a.WaitRecord("parked").Pane)
		a.WaitParked()
	}
}

// waitForgotten waits until the daemon no longer remembers a session.
func waitForgotten(l *lab.Lab, a *lab.Agent) {
	l.Until("the daemon to see the exit", func() bool {
		snapshot, err := os.ReadFile(filepath.Join(l.StateDir, "snapshot.json"))
		return err == nil && !strings.Contains(string(snapshot), a.SessionID)
	})
}

func TestRestoreBringsBackTheParkedAndTheLost(t *testing.T) {
	t.Parallel()
	// tmux takes SIGTERM as it takes kill-server.
	for name, signal := range map[string]syscall.Signal{"kill-server": syscall.SIGTERM, "crash": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			dir := l.Repo("other")
			parked, live := l.Claude(lab.Launch{Name: "api", Dir: dir, Shell: lab.Zsh}), l.Claude(lab.Launch{})
			exited := l.Claude(lab.Launch{})
			parkAll(l, parked)
			l.Daemon()
			if lab.Real() {
				exited.Keys("C-d")
				exited.WaitFor("again to exit")
				exited.Keys("C-d")
			} else {
				exited.Submit("/exit")
			}
			waitForgotten(l, exited)
			endTmuxServer(t, l, signal)

			if status := l.Reaper("status").Stdout; !strings.Contains(status, `"reaper restore"`) {
				t.Errorf("status does not point the way:\n%s", status)
			}
			wantRestored(t, l, parked, live)
			wantRestored(t, l)
			if got, want := parked.Format("#S #W #{pane_current_command} #{pane_current_path}"), "lab api zsh "+dir; got != want {
				t.Errorf("the window is %q, want %q", got, want)
			}
			if running := l.List().Sessions; len(running) > 0 {
				t.Errorf("restore started %v", running)
			}
			for _, a := range []*lab.Agent{parked, live} {
				a.WaitFor(mockapi.Summary)
				a.Resume()
			}
		})
	}
}

func TestRealRestoreKnowsAnExitThatNoDaemonSaw(t *testing.T) {
	l := newLab(t)
	exited, resumed := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	parkAll(l, resumed) // whose last command is now an /exit too
	l.Reaper("wake", resumed.ID).WantCode(0)
	resumed.WaitFor("❯\u00a0")
	l.Daemon().Stop()
	exited.Submit("/exit")
	exited.WaitExit()
	l.RestartTmux()
	wantRestored(t, l, resumed)
}

func TestRestoreOffersASessionThatWasKilled(t *testing.T) {
	l := newLab(t)
	l.Set("survey.every", "1s")
	killed, closed := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	daemon := l.Daemon()
	killed.Signal(syscall.SIGKILL)
	closed.Kill()
	daemon.WaitLog("was lost")
	waitForgotten(l, closed)
	wantRestored(t, l, killed)
	killed.Resume()
}

func TestStandinRestoreOffersASessionWokenSinceTheLastSurvey(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)
	l.Daemon()
	l.Reaper("wake", a.ID).WantCode(0)
	for range 2 {
		asked := a.WantResumed().Prompt()
		l.RestartTmux()
		wantRestored(t, l, a)
		for _, view := range []string{"--screen", "--json"} {
			if shown := l.Reaper("show", view, a.SessionID).WantCode(0).Stdout; !strings.Contains(shown, asked) {
				t.Errorf("show %s lacks %q:\n%s", view, asked, shown)
			}
		}
		l.Reaper("wake", "--all").WantCode(0)
	}
	a.WantResumed()
}

func TestStandinRestoreSplitsAWindowAsItWas(t *testing.T) {
	l := newLab(t)
	left := l.Claude(lab.Launch{Name: "pair"})
	right := l.Claude(lab.Launch{In: l.Open(lab.Window{Beside: left.Pane})})
	alone := l.Claude(lab.Launch{})
	left.Tmux("select-layout", "even-horizontal")
	left.Tmux("resize-pane", "-x", "60")
	const place = "#{window_name} #{window_panes} #{pane_left},#{pane_top} #{pane_width}x#{pane_height}"
	was := map[*lab.Agent]string{left: left.Format(place), right: right.Format(place)}
	parkAll(l, left, right, alone)

	l.RestartTmux()
	l.Reaper("restore").WantCode(0)
	for a, want := range was {
		follow(l, a)
		if got := a.Format(place); got != want {
			t.Errorf("pane %s is %q, want %q", a.ID, got, want)
		}
		a.Resume()
	}
	if follow(l, alone); alone.Format("#{window_panes}") != "1" {
		t.Error("the third session shares a window")
	}
}
