package scenario

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

const hangUp = syscall.SIGHUP

func TestDaemonDryRunSaysItOnceAndTouchesNothing(t *testing.T) {
	l := pressureLab(t)
	l.Set("survey.every", "100ms")
	l.Set("pressure.budget", "1MiB")
	a := l.Claude(lab.Launch{})
	daemon := l.Daemon("--dry-run")
	daemon.WaitLog("would park")
	letSurveysPass(l, 5)

	l.Reaper("run").WantCode(75)
	daemon.Stop().WantCode(0)
	wantLoggedOnce(t, daemon, "would park", "a dry run")
	if parked := l.Status().Parked; !a.Alive() || len(parked) > 0 || strings.Contains(a.History(), "/exit") {
		t.Errorf("alive %v, records %v, and the pane shows\n%s", a.Alive(), parked, a.History())
	}
}

func TestStandinAutoOffHoldsBothTriggers(t *testing.T) {
	l := pressureLab(t)
	l.Set("survey.every", "1h")
	l.Set("schedule.every", "100ms")
	l.Set("schedule.idle", "1s")
	l.Set("pressure.budget", "1MiB")
	a := l.Claude(lab.Launch{})
	l.Reaper("auto", "off").WantCode(0)
	daemon := l.Daemon()
	l.Until("it to be due", func() bool { return l.List().Of(a).Action == "park" })
	letSurveysPass(l, 15)
	if !a.Alive() || !l.Status().Daemon.Paused {
		t.Fatalf("it was not paused\n%s", daemon.Log())
	}

	l.Reaper("auto", "on").WantCode(0)
	a.WaitParked()
	wantLoggedOnce(t, daemon, "paused: nothing is parked", "no longer paused")
}

func TestStandinHangUpTakesGoodSettingsAndSurvivesBad(t *testing.T) {
	l := newLab(t)
	l.Set("survey.every", "100ms")
	a := l.Claude(lab.Launch{})
	daemon := l.Daemon()

	l.Set("agents.claude.idle", "soon")
	daemon.Signal(hangUp)
	daemon.WaitLog("keeping the old settings")
	letSurveysPass(l, 3)
	wantLoggedOnce(t, daemon, "watching", "config.toml:")

	// An agent's own idle time waits for neither pressure nor the schedule.
	l.Set("agents.claude.idle", "1s")
	l.Set("metrics.listen", "127.0.0.1:0")
	daemon.Signal(hangUp)
	if record := a.WaitRecord("parked"); record.Trigger != "schedule" {
		t.Errorf("parked by %q", record.Trigger)
	}
	daemon.ServedAt()
	daemon.Stop().WantCode(0)
}

func TestStandinMetricsCountWhatCommandsDo(t *testing.T) {
	l := newLab(t)
	l.Set("metrics.listen", "127.0.0.1:0")
	l.Set("survey.every", "200ms")
	l.Set("pressure.budget", "1GiB")
	a := standinsHolding(l, 16)[0]
	l.Claude(lab.Launch{State: lab.Draft})
	daemon := l.Daemon()
	reaches := func(series string, want float64) {
		t.Helper()
		l.Until(fmt.Sprint(series, " to be ", want), func() bool { return daemon.Metric(series) == want })
	}
	reaches(`reaper_memory_limit_bytes{kind="budget",scope="budget"}`, 1<<30)
	reaches(`reaper_sessions{agent="claude",verdict="draft"}`, 1)

	// The command exits 75 if the daemon has the lock for a chore.
	var freed int64
	l.Until("a park", func() bool {
		pass := l.Reaper("park-now", "--json", "--only", a.ID)
		if pass.Code == 0 {
			freed = pass.Report().WantParked(a).MemoryBytes
		}
		return pass.Code == 0
	})
	reaches(`reaper_parks_total{result="parked",trigger="manual"}`, 1)
	reaches(`reaper_freed_bytes_total{trigger="manual"}`, float64(freed))
	reaches(`reaper_parked_sessions{agent="claude"}`, 1)

	a.Resume()
	reaches(`reaper_resumes_total{trigger="manual"}`, 1)
	reaches(`reaper_parked_sessions{agent="claude"}`, 0)
	l.Reaper("auto", "off").WantCode(0)
	reaches("reaper_paused", 1)
}

func TestStandinATakenPortDoesNotStopParking(t *testing.T) {
	l := pressureLab(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	l.Set("metrics.listen", taken.Addr().String())
	l.Set("pressure.budget", "1MiB")
	a := l.Claude(lab.Launch{})
	daemon := l.Daemon()
	a.WaitParked()
	wantLoggedOnce(t, daemon, "metrics are not served", "address already in use")
}

func TestStandinASurveyCallsTmuxTwiceHoweverManySessions(t *testing.T) {
	l := newLab(t)
	tmux, err := os.Readlink(filepath.Join(l.Bin, "tmux"))
	if err != nil {
		t.Fatal(err)
	}
	standinsHolding(l, 0, 0, 0, 0, 0)
	l.Claude(lab.Launch{State: lab.Draft, Root: true})
	l.Daemon()
	l.Until("baselines", func() bool { return len(l.List("--idle", "0").Sessions[0].Skip) == 0 })

	calls := l.WriteFile("calls", "")
	l.Script("tmux", fmt.Sprintf(`echo "$4" >>%s; exec %s "$@"`, lab.Quote(calls), lab.Quote(tmux)))
	l.Status()
	if got, err := os.ReadFile(calls); err != nil || string(got) != "list-panes\nsource-file\n" {
		t.Errorf("the calls were %q (%v)", got, err)
	}
}
