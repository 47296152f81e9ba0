package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

const marker = "Planted-7Qx"

func TestSecretsReachNothingThatShowsOrLasts(t *testing.T) {
	l := newLab(t)
	l.Set("survey.every", "1s")
	tmux, err := os.Readlink(filepath.Join(l.Bin, "tmux"))
	if err != nil {
		t.Fatal(err)
	}
	l.Script("tmux", `echo "$@" >>~/tmux-argv; exec `+tmux+` "$@"`)
	half := len(marker) / 2
	l.Script("work", `m=`+marker[:half]+`; export TEAM_TOKEN=${m}`+marker[half:]+`-a OTHER=${m}`+marker[half:]+`-b
		echo "$OTHER" >&2; exec claude --settings "{\"env\":{\"T\":\"$TEAM_TOKEN\"}}"`)
	ways := inEachShell("work")
	ways[0].line = "cd " + l.Worktree("shelved") + "; work"
	agents := startAll(l, ways...)
	daemon := l.Daemon()

	shown := map[string]string{}
	report := func(args ...string) {
		result := l.Reaper(args...)
		shown["reaper "+strings.Join(args, " ")] += result.Stdout + result.Stderr
	}
	report("list", "--json")
	report("park", "--no-close", agents[0].SessionID)
	report("park-now", "--idle", "0", "--no-close")
	for _, a := range agents {
		shown["the line in pane "+a.ID] = a.WaitParked()
		shown["the screen of pane "+a.ID] = a.Screen()
		for _, flag := range []string{"--brief=false", "--json", "--screen"} {
			report("show", flag, a.SessionID)
		}
		if whole := l.Reaper("show", "--secrets", a.SessionID).Stdout; !strings.Contains(whole, `"T":"`+marker+`-a"`) {
			t.Errorf("show --secrets printed %q", whole)
		}
		a.Resume()
		wantEnv(t, a, "TEAM_TOKEN="+marker+"-a")
		if args := a.Inherited().Args; !slices.Contains(args, `{"env":{"T":"`+marker+`-a"}}`) {
			t.Errorf("resumed with %q", args)
		}
	}
	report("park", "--no-close", agents[0].SessionID)
	report("status")
	report("status", "--json")
	report("parked", "--json")
	report("doctor")
	shown["the log"] = daemon.Stop().Stderr

	// The home has the state folder, the worktree, the shells' histories and tmux's command lines.
	_ = filepath.WalkDir(l.Home, func(path string, entry fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil && entry.Type().IsRegular() && !strings.Contains(path, "/.claude/") {
			shown[filepath.Base(path)] += string(content)
		}
		return nil
	})
	for _, place := range []string{"PARKED.md", "snapshot.json", "record.json", "screen.txt", "card.json", "fish_history", "tmux-argv"} {
		if shown[place] == "" {
			t.Errorf("there is no %s to search", place)
		}
	}
	for place, text := range shown {
		if strings.Contains(strings.Join(strings.Fields(text), ""), marker) {
			t.Errorf("the marker is in %s", place)
		}
	}
}

func TestStandinSecretsOutlastTmuxButNotAReboot(t *testing.T) {
	l := newLab(t)
	l.Set("survey.every", "1s")
	a := l.Claude(lab.Launch{Env: []string{"ANTHROPIC_AUTH_TOKEN=" + marker, "KUBECONFIG=/kube"}})
	daemon := l.Daemon()
	l.Until("the session to be remembered", func() bool {
		snapshot, _ := os.ReadFile(filepath.Join(l.StateDir, "snapshot.json"))
		return strings.Contains(string(snapshot), a.SessionID)
	})
	restore := func(lost bool) {
		if said := l.Reaper("restore").WantCode(0).Stderr; strings.Contains(said, "held only in memory") != lost {
			t.Errorf("the secrets are lost: %v; restore says %q", lost, said)
		}
		follow(l, a)
	}

	l.RestartTmux()
	a.WaitRecord("pane-gone")
	daemon.Stop()
	restore(false)
	l.Reaper("wake", a.SessionID).WantCode(0)
	a.WantResumed()
	wantEnv(t, a, "ANTHROPIC_AUTH_TOKEN="+marker)

	parkAll(l, a)
	l.Reboot()
	restore(true)
	wantRefusal(t, l.Reaper("wake", a.SessionID), 1, "ANTHROPIC_AUTH_TOKEN")
	wantRefusal(t, l.Reaper("send", a.SessionID, "hello"), 1, "--force")
	l.Reaper("wake", "--force", a.SessionID).WantCode(0)
	a.WantResumed()
	a.WaitFor("ANTHROPIC_AUTH_TOKEN")
	wantEnv(t, a, "KUBECONFIG=/kube")
}

// A key that the start-up files give is the same after a reboot, and needs no force.
func TestStandinWakeAfterARebootTakesTheShellsEqualValue(t *testing.T) {
	l := newLab(t)
	l.StartUp(lab.Bash, "export ANTHROPIC_AUTH_TOKEN="+marker)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)
	l.Reboot()
	l.Reaper("send", a.SessionID, "hello").WantCode(0)
	follow(l, a)
	a.WantResumed()
	wantEnv(t, a, "ANTHROPIC_AUTH_TOKEN="+marker)
}
