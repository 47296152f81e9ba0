package scenario

import (
	"regexp"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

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
