package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

const mebibyte = 1 << 20

// standinsHolding starts idle stand-ins that hold so many MiB, the quietest first.
// Each holds a few more of its own.
func standinsHolding(l *lab.Lab, mebibytes ...int) (agents []*lab.Agent) {
	for _, size := range mebibytes {
		agents = append(agents, l.Claude(lab.Launch{Env: []string{fmt.Sprint("STANDIN_HOLD_MIB=", size)}}))
	}
	return agents
}

// pressureLab is a lab in which any idle session may be parked for memory.
func pressureLab(t *testing.T) *lab.Lab {
	t.Helper()
	l := newLab(t)
	l.Set("pressure.idle", "0")
	return l
}

// wantRunning fails unless exactly the agents marked true are alive.
func wantRunning(t *testing.T, agents []*lab.Agent, want ...bool) {
	t.Helper()
	alive := make([]bool, len(agents))
	for i, a := range agents {
		alive[i] = a.Alive()
	}
	if !slices.Equal(alive, want) {
		t.Fatalf("running: %v, want %v", alive, want)
	}
}

// letSurveysPass waits until the daemon has been through at least so many whole passes.
func letSurveysPass(l *lab.Lab, passes int) {
	count := l.CountSurveys()
	l.Until(fmt.Sprint(passes, " passes"), func() bool { return count() > passes })
}

func wantLoggedOnce(t *testing.T, daemon *lab.Process, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if n := strings.Count(daemon.Log(), text); n != 1 {
			t.Errorf("%q is logged %d times in\n%s", text, n, daemon.Log())
		}
	}
}

// The next survey is an hour away, so it is the polling that notices.
func TestStandinGrowthParksTheQuietestAndNoMore(t *testing.T) {
	l := pressureLab(t)
	l.Set("survey.every", "1h")
	agents := standinsHolding(l, 32, 32, 64)
	build := l.Grower()
	l.SetBudget(32 * mebibyte)
	daemon := l.Daemon()
	l.Until("a baseline", func() bool { return len(l.List("--idle", "0").Of(agents[0]).Skip) == 0 })
	wantRunning(t, agents, true, true, true)

	build.Grow(l.Status().Budget().HeadroomBytes + 56*mebibyte)
	// On a slow machine, the first park ends one shortage and the growth begins another.
	l.Until("each shortage to have been told once, and to have ended", func() bool {
		count := func(text string) int { return strings.Count(daemon.Log(), text) }
		return count("parked Repo survey") >= 2 && count("memory is low (budget)") == count("memory is ok again")
	})
	daemon.Stop().WantCode(0)
	wantRunning(t, agents, false, false, true)
	if !build.Alive() {
		t.Error("the working session was parked")
	}
}

func TestStandinCriticalParksTheLargest(t *testing.T) {
	l := pressureLab(t)
	agents := standinsHolding(l, 16, 96, 16)
	l.SetBudget(-16 * mebibyte)
	l.Set("pressure.refuse_below", "1MiB")
	daemon := l.Daemon()
	daemon.WaitLog("memory is ok again")
	daemon.Stop().WantCode(0)
	wantRunning(t, agents, true, false, true)
	wantLoggedOnce(t, daemon, "memory is critical (budget)")
	if before, _, _ := strings.Cut(daemon.Log(), "memory is ok again"); !strings.Contains(before, "parked Repo survey") {
		t.Errorf("the recovery is told before its cause:\n%s", daemon.Log())
	}
}

func TestStandinCPUKeepsASessionRunning(t *testing.T) {
	l := pressureLab(t)
	l.Set("survey.cpu_quiet", "1s")
	l.Set("survey.helpers", []string{"churn"})
	// All of this helper's work is done by children that come and go.
	l.Script("churn", `while :; do sh -c 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done # churn'; sleep 0.2; done`)
	burning := l.Claude(lab.Launch{Env: []string{"STANDIN_BURN_CPU=1"}})
	churning := l.AgentIn(l.Open(lab.Window{Command: []string{"sh", "-c", "churn & exec claude"}}))
	churning.Become(lab.Idle)
	quiet := l.Claude(lab.Launch{})

	// The daemon's baselines grow old enough for even a crowded machine to show the work.
	l.Set("survey.every", "1h")
	l.Daemon()
	for _, a := range []*lab.Agent{burning, churning} {
		l.Until("its CPU use to show", func() bool {
			return slices.ContainsFunc(l.List().Of(a).Skip, func(s lab.Skip) bool { return s.Code == "cpu" })
		})
	}
	l.Until("the quiet one to be parked", func() bool { return l.ParkNow("--only", quiet.ID).Code == 0 })
}

func TestStandinParkNowFreesAnAmountOrANumber(t *testing.T) {
	l := pressureLab(t)
	agents := standinsHolding(l, 32, 32, 1, 1, 1)
	l.Daemon() // for its baselines

	l.ParkNow("--free", "56MiB").WantCode(0)
	wantRunning(t, agents, false, false, true, true, true)

	l.ParkNow("--idle", "0", "--limit", "1").WantSkipped(agents[3], "active")
	wantRunning(t, agents, false, false, false, true, true)

	if pass := l.ParkNow("--free", "4GiB"); !strings.Contains(pass.Stderr, "of the 4.0 GiB asked for") {
		t.Errorf("it did not own up to falling short:\n%s", pass.Stderr)
	}
	wantRunning(t, agents, false, false, false, false, false)
}
