//go:build vm && linux

package vm

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// One service lives through all the steps, as it would on a user's machine.
func TestStandinService(t *testing.T) {
	g := capped(t, "MemoryMax=400M")
	g.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22")
	s := service{g, t}
	s.copyProgram()
	idle := g.Holding(100, lab.Launch{})

	s.installToObserve(idle)
	s.upgradeAndPark(idle)
	s.reload()
	fmt.Printf("$ journalctl --user-unit reaper\n%s\n", s.journal())
	s.freeze()
	s.uninstall(idle)
	idle.Resume()
}

type service struct {
	*Guest
	t *testing.T
}

func (s service) property(name string) string { return s.Systemctl("show", "-P", name, "reaper") }

func (s service) journal(args ...string) string {
	return s.Run("journalctl", append([]string{"--user-unit", "reaper", "--output", "cat"}, args...)...).WantCode(0).Stdout
}

// waitJournal waits for text at exactly this priority.
func (s service) waitJournal(priority, text string) {
	s.t.Helper()
	s.Until(fmt.Sprintf("%q in the journal as %s", text, priority), func() bool {
		return strings.Contains(s.journal("--priority", priority+".."+priority), text)
	})
}

// copyProgram installs or replaces reaper as make install does, at a path that needs quoting in a unit.
func (s service) copyProgram() {
	installed, link := filepath.Join(s.Home, "my 100% $tools", "reaper"), filepath.Join(s.Bin, "reaper")
	s.Run("/usr/bin/install", "-D", filepath.Join(os.Getenv("REAPER_LAB_BIN"), "reaper"), installed).WantCode(0)
	s.Run("ln", "-sf", installed, link).WantCode(0)
}

func (s service) installToObserve(idle *lab.Agent) {
	wantText(s.t, s.show("service", "status"), "not installed")
	wantText(s.t, s.show("service", "install", "--dry-run"), "is running", Agents, "only observes", "loginctl enable-linger")
	wantText(s.t, s.show("doctor"), "stops when you log out", "it only observes")
	s.grow(170, 200)
	s.waitJournal("warning", "memory is low")
	s.waitJournal("info", "would park")
	wantAlive(s.t, idle)
}

func (s service) upgradeAndPark(idle *lab.Agent) {
	old := s.property("MainPID")
	s.copyProgram()
	said := s.show("service", "install", "--linger")
	wantText(s.t, said, "is running", "reaper auto off")
	if said += s.show("doctor"); strings.Contains(said, "log out") || s.property("MainPID") == old {
		s.t.Errorf("want a new process that outlives the login, after %s", old)
	}
	if adjustment := s.Counter("/proc/"+s.property("MainPID")+"/oom_score_adj", ""); adjustment != 100 {
		s.t.Errorf("the daemon's oom_score_adj is %d", adjustment)
	}
	idle.WaitParked()
	s.waitJournal("info", "parked Repo survey")
	s.Until("the status line to count the park", func() bool { return strings.Contains(s.property("StatusText"), "1 parked") })
	wantText(s.t, s.show("service", "status"), "1 parked")
}

func (s service) reload() {
	pid := s.property("MainPID")
	s.Set("schedule.idle", "3h")
	s.Systemctl("reload", "reaper")
	s.waitJournal("info", "parking those idle for 3h")

	s.Set("schedule.idle", "soon")
	s.Systemctl("reload", "reaper")
	s.waitJournal("err", "keeping the old settings")
	// Nor does an upgrade trade a daemon that works for one that cannot start.
	s.Reaper("service", "install").WantCode(2)
	if state := s.property("ActiveState"); state != "active" || s.property("MainPID") != pid {
		s.t.Errorf("after bad settings the unit is %s, with another process than %s", state, pid)
	}
	s.Set("schedule.idle", "3h")
}

// freeze shortens the watchdog in a drop-in, as a user may, and stops the daemon dead.
func (s service) freeze() {
	s.RunWithInput("[Service]\nWatchdogSec=8\nRestartSec=1\n", "systemctl", "--user", "edit", "--runtime", "--stdin", "reaper").WantCode(0)
	s.Systemctl("restart", "reaper")
	pings := map[string]bool{}
	s.Until("the loop to feed the watchdog", func() bool {
		pings[s.property("WatchdogTimestampMonotonic")] = true
		return len(pings) > 2
	})
	if restarts := s.property("NRestarts"); restarts != "0" {
		s.t.Errorf("a healthy daemon was restarted %s times", restarts)
	}

	frozen, err := strconv.Atoi(s.property("MainPID"))
	s.check(err)
	s.check(syscall.Kill(frozen, syscall.SIGSTOP))
	s.Until("systemd to replace the daemon", func() bool {
		return !lab.Alive(frozen) && s.property("ActiveState") == "active"
	})
	wantText(s.t, s.journal(), "Watchdog timeout")
}

func (s service) uninstall(parked *lab.Agent) {
	unit := s.property("FragmentPath")
	wantText(s.t, s.show("service", "uninstall"), "The service is gone", "&& command claude", "--resume "+parked.SessionID)
	if left, _ := filepath.Glob(unit + "*"); len(left) > 0 || s.Status().Daemon.Running {
		s.t.Errorf("after uninstalling, the daemon runs or these are left: %v", left)
	}
	wantText(s.t, s.show("service", "status"), "not installed")
	s.Run("loginctl", "disable-linger").WantCode(0)
}
