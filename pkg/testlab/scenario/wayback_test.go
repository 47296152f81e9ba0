package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// idleAgentIn waits for an agent that the pane has been told to start, and has one turn with it.
func idleAgentIn(l *lab.Lab, pane *lab.Pane) *lab.Agent {
	a := l.AgentIn(pane)
	a.Become(lab.Idle)
	return a
}

func TestPaneThatDiesWithItsAgentGetsAShell(t *testing.T) {
	l := newLab(t)
	runs := filepath.Join(l.Home, "runs")
	count := "echo ran >>" + runs + "; "
	elsewhere := l.Repo("elsewhere")
	wrapped := func(command ...string) *lab.Agent { return idleAgentIn(l, l.Open(lab.Window{Command: command})) }
	zsh := wrapped("zsh", "-lic", count+"claude")
	bash := wrapped("bash", "-c", count+"cd "+elsewhere+" && claude")
	dash := wrapped("sh", "-c", count+countAloud+"; claude")
	more := wrapped("sh", "-c", "claude; "+count)

	pass := l.ParkNow("--idle", "0")
	pass.WantSkipped(more, "unknown-flag")
	wantCountInHistory(t, dash)
	for a, shell := range map[*lab.Agent]string{zsh: "zsh", bash: "bash", dash: "bash"} {
		pass.WantParked(a)
		wantParkedPicture(t, a, labPrompt, typedResume)
		if got := a.Format("#{pane_current_command} #{remain-on-exit}"); got != shell+" off" {
			t.Errorf("pane %s has the command and remain-on-exit %q", a.ID, got)
		}
		a.Resume()
	}
	if dir := bash.Registry().CWD; dir != elsewhere {
		t.Errorf("resumed in %s", dir)
	}
	if text, _ := os.ReadFile(runs); string(text) != "ran\nran\nran\n" {
		t.Errorf("the three panes' own commands wrote %q", text)
	}
}

func TestStandinNothingIsTypedUntilTheShellIsBack(t *testing.T) {
	l := newLab(t)
	l.Set("survey.every", "1s")
	var agents []*lab.Agent
	for _, shell := range lab.Shells {
		pane := l.Shell(shell)
		// Like an editor, the next command takes keys one by one.
		pane.Run("claude; sh -c 'stty -icanon; printf next:; head -n1 >~/keys" + pane.ID[1:] + "; stty icanon; echo'")
		agents = append(agents, idleAgentIn(l, pane))
	}

	l.ParkNow("--idle", "0").WantCode(0)
	l.Daemon()
	for _, a := range agents {
		a.WaitFor("next:")
		a.Type("mine\n")
	}
	for _, a := range agents {
		wantParkedPicture(t, a, labPrompt, typedResume)
		if keys, _ := os.ReadFile(filepath.Join(l.Home, "keys"+a.ID[1:])); string(keys) != "mine\n" {
			t.Errorf("the next command in pane %s got the keys %q", a.ID, keys)
		}
		a.Resume()
	}
}

func TestResumedSessionRunsOnceAndWaitsAFullIdlePeriod(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	l.ParkNow("--idle", "0").WantParked(a)
	resumed := time.Now()
	a.Keys("Enter")
	a = l.AgentIn(a.Pane)

	if again := l.Reaper("resume", a.SessionID).WantCode(1); !strings.Contains(again.Stderr, "already running") {
		t.Errorf("a second resume said %q", again.Stderr)
	}
	// Nothing has been said since the park, so only the process's start can show the resume.
	const rounding = 0.5
	if idle := l.List().Of(a).IdleSeconds; idle > time.Since(resumed).Seconds()+rounding {
		t.Errorf("idle for %.1f s, which is from before the resume", idle)
	}
	l.ParkNow("--idle", "1h").WantSkipped(a, "active")
	l.Until("the session to be due again", func() bool { return l.List("--idle", "2s").Of(a).Action == "park" })
	l.ParkNow("--idle", "2s").WantParked(a)
	if command := a.CommandLine(); strings.Count(command, "--resume") != 1 {
		t.Errorf("the second command is %q", command)
	}
	a.Resume()
}

func TestOwnWorktreeSurvivesAndIsReturnedTo(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Flags: []string{"--worktree", "fix"}})
	tree := filepath.Join(l.Dir, ".claude", "worktrees", "fix")
	ignored := l.WriteFile(filepath.Join(tree, ".env"), "KEY=1\n")

	// The second time, its command line no longer names the worktree.
	for range 2 {
		l.ParkNow("--idle", "0").WantParked(a)
		if _, err := os.Stat(ignored); err != nil {
			t.Fatal(err)
		}
		a.Resume()
		if dir := a.Registry().CWD; dir != tree {
			t.Fatalf("resumed in %s", dir)
		}
	}
}

// shelveElsewhere puts the state folder on another file system than the home, where there is one.
func shelveElsewhere(t *testing.T, l *lab.Lab) (elsewhere bool) {
	t.Helper()
	dir, err := os.MkdirTemp("/dev/shm", "lab") //nolint:usetesting // it must not be beside the lab
	if err != nil {
		return false
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := errors.Join(os.MkdirAll(filepath.Dir(l.StateDir), 0o700), os.Symlink(dir, l.StateDir)); err != nil {
		t.Fatal(err)
	}
	return errors.Is(os.Link(filepath.Join(l.Home, ".bashrc"), filepath.Join(dir, "probe")), syscall.EXDEV)
}

func TestParkedConversationOutlivesTheSweep(t *testing.T) {
	t.Parallel()
	for name, moveShelf := range map[string]bool{"linked": false, "copied": true} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			wantCopy := moveShelf && shelveElsewhere(t, l)
			l.Set("survey.every", "1s")
			byDaemon, byResume := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
			l.ParkNow("--idle", "0").WantCode(0)

			own, err := os.Stat(byDaemon.Transcript())
			saved, errSaved := os.Stat(filepath.Join(l.StateDir, "sessions", byDaemon.SessionID, "transcript.jsonl"))
			if err := errors.Join(err, errSaved); err != nil || os.SameFile(own, saved) == wantCopy {
				t.Fatalf("the transcript was not %s: %v", name, err)
			}
			// The sweep also takes a project's folder once it is empty.
			if err := os.RemoveAll(filepath.Dir(byDaemon.Transcript())); err != nil {
				t.Fatal(err)
			}

			byResume.Pane = l.Shell(lab.Bash)
			byResume.Run("reaper resume " + byResume.SessionID)
			byResume.WantResumed()

			l.Daemon()
			l.Until("the daemon to put the transcript back", func() bool { return byDaemon.Transcript() != "" })
			byDaemon.Resume()
		})
	}
}

func TestStandinTranscriptThatShrinksIsRescued(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Env: []string{"STANDIN_EXIT=shrink"}})
	before, err := os.ReadFile(a.Transcript())
	if err != nil {
		t.Fatal(err)
	}

	pass := l.ParkNow("--idle", "0")
	rescued, _ := filepath.Glob(filepath.Join(l.StateDir, "rescued", "*"))
	if len(rescued) != 1 || !strings.Contains(pass.Stderr, "SHRANK") || !strings.Contains(pass.Stderr, rescued[0]) {
		t.Fatalf("rescued %q, and said:\n%s", rescued, pass.Stderr)
	}
	if kept, _ := os.ReadFile(rescued[0]); !strings.HasPrefix(string(kept), string(before)) {
		t.Errorf("kept %d bytes of %d", len(kept), len(before))
	}
}

func TestSessionFollowsItsFolder(t *testing.T) {
	l := newLab(t)
	moved := l.Repo("moved") // the agent trusts it
	settings := l.WriteFile(filepath.Join(l.Dir, "team.json"), "{}")
	a := l.Claude(lab.Launch{Flags: []string{"--settings", settings}})
	parkAll(l, a)
	mustDo(t, errors.Join(os.RemoveAll(moved), os.Rename(l.Dir, moved)))
	l.Dir = moved
	wantRefusal(t, l.Reaper("wake", a.ID), 1, "reaper resume --dir DIR "+a.SessionID)

	a.Pane = l.Shell(lab.Bash)
	a.Run("reaper resume --dir . " + a.SessionID)
	a.WantResumed()
	parkAll(l, a)
	a.Resume()
	if got := a.Inherited(); got.Dir != moved || got.Args[1] != filepath.Join(moved, "team.json") {
		t.Errorf("it runs in %s with %q", got.Dir, got.Args)
	}
}
