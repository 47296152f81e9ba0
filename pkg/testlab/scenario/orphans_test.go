package scenario

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// running waits for a process in the pane whose command line holds text.
func running(pane *lab.Pane, text string) (pid int) {
	root, _ := strconv.Atoi(pane.Format("#{pane_pid}")) // without it, the wait fails
	pane.Until(text+" runs", func() bool {
		for _, pid = range slices.Backward(lab.Descendants(root)) {
			if line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); strings.Contains(string(line), text) {
				return true
			}
		}
		return false
	})
	return pid
}

// It kills a tmux server that tmux_sockets could not name, so it does not run in parallel.
func TestRealHelpersOfDeadSessionsAreEnded(t *testing.T) {
	l := lab.NewWithOthers(t)
	l.Set("survey.tmux_sockets", []string{})
	l.Set("survey.every", "1s")
	l.Set("orphans.grace", "1s")
	flags := l.GiveStubbornPlaywright()
	const server = "node\x00--require"

	early := l.Claude(lab.Launch{Flags: flags, State: lab.Fresh})
	stray := running(early.Pane, server)
	early.Submit("!nohup sleep 1400 >/dev/null 2>&1 & echo job $((6*7))")
	early.WaitFor("job 42")
	if orphans := l.Orphans(); len(orphans) > 0 {
		t.Errorf("a live session has orphans: %+v", orphans)
	}
	early.Signal(syscall.SIGKILL)
	early.WaitExit()

	fresh := lab.Launch{Flags: flags, State: lab.Fresh}
	killed, closed := l.Claude(fresh), l.Claude(fresh)
	fresh.In = l.ShellOnAnotherServer("doomed.sock")
	serverless := l.Claude(fresh)
	codex, opencode := l.Other("codex", "--no-daemon"), l.Other("opencode")
	claudes := []int{running(killed.Pane, server), running(closed.Pane, server), running(serverless.Pane, server)}
	others := []int{running(codex.Pane, server), running(opencode.Pane, server)}

	l.Daemon().Stop().WantCode(0) // what one daemon recorded, the next acts on
	killed.Signal(syscall.SIGKILL)
	closed.Kill()
	daemon := l.Daemon()
	serverless.Tmux("run-shell", "-b", "kill #{pid}")
	wantEnded(t, daemon, claudes)

	l.Reaper("orphans", "--end", strconv.Itoa(stray), strconv.Itoa(others[0])).WantCode(1)
	if !lab.Alive(stray) || !lab.Alive(others[0]) || !lab.Alive(others[1]) {
		t.Fatal("a server was ended that no daemon saw, or whose session lives")
	}
	for _, pid := range []int{running(codex.Pane, "--no-daemon"), running(opencode.Pane, "opencode")} {
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
	}
	wantEnded(t, daemon, others)

	orphans, end := l.Orphans(), []string{"orphans", "--end"}
	for pid, o := range orphans {
		if end = append(end, strconv.Itoa(pid)); (o.Kind == "job") != (o.Command == "sleep 1400") || o.Session != early.SessionID || o.Due != "" {
			t.Errorf("listed: %+v", o)
		}
	}
	if len(orphans) != 3 || orphans[stray].Memory == 0 {
		t.Fatalf("want the server, its shell and the job from before the daemon, and there are %+v", orphans)
	}
	l.Reaper(end...).WantCode(0)
	if left := l.Orphans(); len(left) > 0 || lab.Alive(stray) {
		t.Errorf("left: %+v", left)
	}
}

func wantEnded(t *testing.T, daemon *lab.Process, pids []int) {
	t.Helper()
	for _, pid := range pids {
		if daemon.WaitLog(fmt.Sprintf("(pid %d), and freed", pid)); lab.Alive(pid) {
			t.Errorf("%d was logged as ended, and lives", pid)
		}
	}
}
