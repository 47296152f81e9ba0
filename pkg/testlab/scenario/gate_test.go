package scenario

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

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

func TestStandinGateMakesRoomOrRefuses(t *testing.T) {
	l := pressureLab(t)
	agents := standinsHolding(l, 8, 64)
	l.Claude(lab.Launch{State: lab.Draft, Flags: []string{"--name", "the-largest"}, Env: []string{"STANDIN_HOLD_MIB=96"}})
	l.SetBudget(-16 * mebibyte)
	l.Reaper("gate", "--", "true").WantCode(0) // a budget alone refuses nothing

	l.Set("pressure.refuse_below", "1MiB")
	l.Reaper("auto", "off").WantCode(0)
	refused := l.Reaper("gate", "--", "echo", "ran").WantCode(69)
	message := regexp.MustCompile(`^reaper: memory \d+ of \d+ MiB used: close or park a session first\n +\d+ MiB  the-largest \(lab:3\.0\)\n(.+\n){2}$`)
	if !message.MatchString(refused.Stderr) || refused.Stdout != "" {
		t.Errorf("it printed %q, and said\n%s", refused.Stdout, refused.Stderr)
	}
	wantRunning(t, agents, true, true)

	l.Reaper("auto", "on").WantCode(0)
	if passed := l.Reaper("gate", "--", "echo", "ran").WantCode(0); passed.Stdout != "ran\n" || !strings.HasPrefix(passed.Stderr, "parked ") {
		t.Errorf("it printed %q, and said %q", passed.Stdout, passed.Stderr)
	}
	wantRunning(t, agents, true, false)

	l.Set("pressure.budget", "32MiB")
	if said := l.Reaper("gate").WantCode(69).Stderr; strings.Count(said, "(lab:") != 1 {
		t.Errorf("it should name only what is still running:\n%s", said)
	}
	wantRunning(t, agents, false, false)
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
