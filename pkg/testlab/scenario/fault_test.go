package scenario

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

func TestStandinNoKeyWithoutAWayBackOnDisk(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Root: true})
	defer l.At("recorded", func(lab.Step) { t.Error("the park went on") }).Remove()

	// A limit on the size of files fails writes as a full disk does, even for root.
	full := l.Run("sh", "-c", "ulimit -f 0; exec reaper park-now --idle 0").WantCode(1)
	if !strings.Contains(full.Stderr, "cannot write the way back") {
		t.Errorf("the cause is not named:\n%s", full.Stderr)
	}
	wantUndone(t, l, a, "")

	mustDo(t, os.RemoveAll(l.StateDir))
	l.WriteFile(l.StateDir, "not a folder")
	l.Reaper("park-now", "--idle", "0").WantCode(1)
	mustDo(t, os.Remove(l.StateDir))
	wantUndone(t, l, a, "")
}

func TestStandinDamagedFilesCostOnlyThemselves(t *testing.T) {
	l := newLab(t)
	earlier := l.Claude(lab.Launch{})
	l.ParkNow("--idle", "0").WantParked(earlier)
	a := l.Claude(lab.Launch{})
	files := map[string]string{
		"sessions/torn/record.json":  `{"version":1,"id":"to`,
		"sessions/empty/record.json": "",
		"sessions/null/record.json":  "null",
		"sessions/newer/record.json": `{"version":99,"id":"newer"}`,
		"sessions/odd/record.json":   `{"version":1,"id":"odd","state":"frozen","launch":{"resume":["x"]}}`,
		"sessions/mine/notes.txt":    "a user's own",
		"sessions/.DS_Store":         "\x00\x01",
		"setbacks/1-1.json":          "[",
		"snapshot.json":              `{"sightings":7}`,
	}
	for name, content := range files {
		l.WriteFile(filepath.Join(l.StateDir, name), content)
	}
	l.WriteFile(filepath.Join(l.StateDir, "attempts.jsonl"), `{"at":"20`)
	l.WriteFile(filepath.Join(l.StateDir, "sessions", a.SessionID, "record.json"), "{")
	// What a reaper leaves that is killed before it has written the record.
	orphan := l.WriteFile(filepath.Join(l.StateDir, "sessions", "orphan", "screen.txt"), "a secret")

	l.ParkNow("--idle", "0").WantParked(a)
	if status := l.Status(); len(status.Parked) != 2 || status.Of(earlier).State != "parked" {
		t.Errorf("the shelf holds %+v", status.Parked)
	}
	for name, content := range files {
		if got, err := os.ReadFile(filepath.Join(l.StateDir, name)); err != nil || string(got) != content {
			t.Errorf("%s is now %q: %v", name, got, err)
		}
	}
	if _, err := os.Stat(filepath.Dir(orphan)); err == nil {
		t.Error("a screen is kept without a record")
	}
}

func tmuxServerPID(t *testing.T, l *lab.Lab) int {
	t.Helper()
	pid, err := strconv.Atoi(l.Tmux("display-message", "-p", "#{pid}"))
	mustDo(t, err)
	return pid
}

func TestStandinTmuxFailsOrLosesItsSocket(t *testing.T) {
	l := newLab(t)
	parked := l.Claude(lab.Launch{})
	l.ParkNow("--idle", "0").WantParked(parked)
	a, server := l.Claude(lab.Launch{}), tmuxServerPID(t, l)
	dead := l.Shell(lab.Dash)
	dead.Tmux("set-option", "-p", "remain-on-exit", "on")
	dead.Run("exit")
	wantNoChange := func() (log string) {
		t.Helper()
		pass := l.Reaper("park-now", "--idle", "0")
		if state := l.Status().Of(parked).State; state != "parked" || !a.Alive() {
			t.Errorf("the parked one is %s, the other alive: %v\n%s", state, a.Alive(), pass.Stderr)
		}
		return pass.Stderr
	}

	tmux, err := os.Readlink(filepath.Join(l.Bin, "tmux"))
	mustDo(t, err)
	l.Script("tmux", "echo protocol version mismatch >&2; exit 1")
	if log := wantNoChange(); !strings.Contains(log, "protocol version mismatch") {
		t.Errorf("the cause is not named:\n%s", log)
	}
	l.Script("tmux", "exec "+lab.Quote(tmux)+` "$@"`)

	mustDo(t, os.Remove(l.Socket))
	wantNoChange()
	mustDo(t, syscall.Kill(server, syscall.SIGUSR1))
	l.Until("the socket to be back", a.Exists)
	l.ParkNow("--idle", "0").WantParked(a)
}

func TestStandinOnePassAndOneDaemonAtATime(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	peer := flock.New(l.WriteFile(".local/state/cc-park/park.lock", ""))
	mustDo(t, peer.Lock())
	l.Reaper("park-now", "--idle", "0").WantCode(75)
	mustDo(t, peer.Unlock())

	l.At("pasted", func(lab.Step) {
		l.Reaper("park-now", "--idle", "0").WantCode(75)
		if free, err := peer.TryLock(); free || err != nil {
			t.Errorf("cc-park could take its lock: %v", err)
		}
	})
	l.ParkNow("--idle", "0").WantParked(a)

	first := l.Daemon()
	if second := l.Reaper("run").WantCode(75); !strings.Contains(second.Stderr, fmt.Sprint("pid ", first.PID)) {
		t.Errorf("the first daemon is not named: %s", second.Stderr)
	}
	first.Signal(syscall.SIGKILL)
	first.Wait()
	l.Daemon().Stop().WantCode(0)
}

func TestStandinHostileTextStaysText(t *testing.T) {
	const hostile = "$(touch ran) `touch ran` #(touch ran) #{pid}'\";touch ran;"
	const escapes = "\x1b]2;seized\a\x1b[31m\u009b31m"
	l := newLab(t)
	var agents []*lab.Agent
	for _, launch := range []lab.Launch{{Shell: lab.Bash}, {Shell: lab.Zsh}, {Shell: lab.Fish}, {Shell: lab.Dash}, {Root: true}} {
		launch.Dir, launch.Flags = l.Repo(fmt.Sprint(len(agents), hostile)), []string{"--append-system-prompt", hostile}
		a := l.Claude(launch)
		a.Ask(mockapi.Say("touch ran; " + hostile))
		l.WriteFile(registryFile(l, a.PID), editedRegistry(t, l, a, map[string]string{
			"name": strings.NewReplacer(`\x1b`, `\u001b`, `\a`, `\u0007`).Replace(strconv.Quote(escapes + hostile + "\ntouch ran\n")), "nameSource": `"user"`,
		}))
		agents = append(agents, a)
	}

	var said string
	for _, args := range [][]string{{"list"}, {"park-now", "--idle", "0"}, {"status"}, {"parked"}, {"show", agents[0].SessionID}} {
		result := l.Reaper(args...).WantCode(0)
		said += result.Stdout + result.Stderr
	}
	if strings.ContainsAny(said, "\x1b\a\u009b") || !strings.Contains(said, "$(touch ran)") {
		t.Errorf("reaper printed %q", said)
	}
	for i, a := range agents {
		if names := a.Format("#{pane_title} #{window_name}"); strings.HasPrefix(names, "seized") || strings.Contains(names, a.Format("#{pid}")) {
			t.Errorf("the title and the window's name are %q", names)
		}
		if sent := a.Resume(); !strings.Contains(sent.System, hostile) || filepath.Base(a.Registry().CWD) != fmt.Sprint(i, hostile) {
			t.Errorf("it came back in %q, with %q", a.Registry().CWD, sent.System)
		}
	}
	mustDo(t, filepath.WalkDir(l.Home, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == "ran" {
			return fmt.Errorf("text ran as a command, and made %s", path)
		}
		return nil
	}))
}

func TestStandinSecretsAreKeptOnlyWhereResumingNeedsThem(t *testing.T) {
	const inEnv, inFlag = "hunter2-env", "hunter2-flag"
	l := newLab(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	mustDo(t, err)
	address := listener.Addr().String()
	mustDo(t, listener.Close())
	l.Set("metrics.listen", address)
	l.Set("agents.claude.idle", "1s")
	l.Set("survey.every", "1s")
	launch := func(state lab.State, flags ...string) *lab.Agent {
		pane := l.Open(lab.Window{Env: []string{"DEPLOY_TOKEN=" + inEnv}})
		return l.Claude(lab.Launch{In: pane, State: state, Flags: append(flags, "--settings", `{"env":{"TOKEN":"`+inFlag+`"}}`)})
	}
	failing, a := launch(lab.HiddenCron), launch(lab.Idle)
	typeAndSee(launch(lab.Idle), "hunter2-draft")

	daemon := l.Daemon()
	a.WaitRecord("parked")
	waitInTranscript(failing, "<command-name>/exit")
	var metrics []byte
	l.Until("the park to be counted", func() bool {
		if response, err := http.Get("http://" + address + "/metrics"); err == nil {
			metrics, _ = io.ReadAll(response.Body)
			mustDo(t, response.Body.Close())
		}
		return strings.Contains(string(metrics), `reaper_parked_sessions{agent="claude"} 1`)
	})
	if said := daemon.Stop().Stderr + string(metrics); strings.Contains(said, "hunter2") || strings.Contains(string(metrics), a.SessionID) {
		t.Errorf("the log or the metrics give away too much:\n%s", said)
	}

	// The way back has the flag, and so has the screen on which it was typed.
	needFlag := []string{"record.json", "snapshot.json", "resume.sh", "screen.txt", "last-screen.txt"}
	mustDo(t, filepath.WalkDir(l.StateDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		content, _ := os.ReadFile(path) // a folder has none
		switch text := string(content); {
		case err != nil:
		case info.Mode().Perm()&0o077 != 0:
			t.Errorf("%s has the mode %v", path, info.Mode())
		case strings.Contains(text, inEnv), strings.Contains(text, "made-up-key"), strings.Contains(text, "hunter2") && !slices.Contains(needFlag, entry.Name()):
			t.Errorf("%s holds a secret", path)
		}
		return err
	}))
}
