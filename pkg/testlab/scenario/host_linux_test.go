package scenario

// These make the host short by raising its lines, which macOS does not have.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestHostThatStaysLowIsExplainedOnce(t *testing.T) {
	l := pressureLab(t)
	l.Set("survey.every", "100ms")
	l.Set("pressure.source", "host")
	l.Set("pressure.park_below", "99.9%")
	l.Set("pressure.refuse_below", "1MiB")
	// While the host is only low it asks for host_idle, which neither has.
	agents := []*lab.Agent{l.Claude(lab.Launch{State: lab.Draft}), l.Claude(lab.Launch{})}
	daemon := l.Daemon()
	daemon.WaitLog("nothing can be parked")
	said := daemon.Log()

	letSurveysPass(l, 15)
	if daemon.Log() != said {
		t.Errorf("it was not silent:\n%s", daemon.Log())
	}
	wantLoggedOnce(t, daemon, "memory is low (host)", "in 1 session (draft)")
	wantRunning(t, agents, true, true)
}

func TestStandinGateBecomesItsCommand(t *testing.T) {
	l := newLab(t)
	// With the lines so high, only the lack of a reading lets anything through.
	l.Set("pressure.refuse_below", "99.9%")
	gate := l.StartReaper("gate", "--", "sh", "-c", `echo $$ "$@"; exit 7`, "sh", "--help", "two words")
	if got, want := gate.Wait().WantCode(7).Stdout, fmt.Sprintln(gate.PID, "--help two words"); got != want {
		t.Errorf("it printed %q, want %q", got, want)
	}
	l.Reaper("gate").WantCode(0)
	if said := l.Reaper("gate", "--", "no-such-program").WantCode(1).Stderr; !strings.Contains(said, "no-such-program") {
		t.Errorf("it said %q", said)
	}

	l.Set("pressure.source", "host")
	l.Reaper("gate", "--", "true").WantCode(69)
	l.Set("pressure.refuse_below", "1MiB")
	l.Reaper("gate", "--", "true").WantCode(0)
}

func TestResumeIsRefusedWithoutRoomUnlessForced(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	l.ParkNow("--idle", "0").WantParked(a)
	l.Set("pressure.source", "host")
	l.Set("pressure.refuse_below", "99.9%")

	a.Pane = l.Shell(lab.Bash)
	a.Run("reaper resume " + a.SessionID + `; echo "exit $?"`)
	a.WaitFor("close or park a session first")
	a.WaitFor("exit 69")
	if state := l.Status().Of(a).State; state != "parked" {
		t.Errorf("after the refusal it is %s", state)
	}
	a.WaitPrompt()
	a.Run("reaper resume --force " + a.SessionID)
	a.WantResumed()
}
