package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// fedBuild is a command at a prompt that keeps all that it is fed, and exits with 7.
type fedBuild struct {
	*lab.Pane
	food *os.File
	tail proctree.ID
}

func startFedBuild(l *lab.Lab) *fedBuild {
	path, pipe := l.Pipe()
	b := &fedBuild{Pane: l.Shell(lab.Bash), food: pipe}
	b.Run(`sh -c 'tail -n 1 "$0" >/dev/null; exit 7' ` + path + `; echo "status $?"`)
	l.Until("the build to start", func() bool {
		table, _ := proctree.Snapshot()
		for _, p := range table.All() {
			if p.Name == "tail" && strings.HasSuffix(strings.Join(proctree.Describe(p).Argv, " "), path) {
				b.tail = p.ID
			}
		}
		return b.tail.PID != 0
	})
	return b
}

// feedUntil gives it a few MiB at a time, unless it is paused.
func (b *fedBuild) feedUntil(what string, condition func() bool) {
	b.Until(what, func() bool {
		_ = b.food.SetWriteDeadline(time.Now().Add(50 * time.Millisecond))
		_, _ = b.food.Write(make([]byte, 3<<20))
		return condition()
	})
}

func (b *fedBuild) paused() bool {
	p, err := proctree.Lookup(b.tail.PID)
	return err == nil && p.Stopped
}

func TestStandinBuildWaitsForAPark(t *testing.T) {
	l := pressureLab(t)
	l.Set("pressure.source", "host")
	l.Set("pressure.refuse_below", "99.9%")
	l.Set("pressure.idle", "0")
	l.Set("metrics.listen", "127.0.0.1:0")
	idle, build := l.Claude(lab.Launch{}), startFedBuild(l)
	client := build.Attach()
	goOn := make(chan struct{})
	letPark := sync.OnceFunc(func() { close(goOn) })
	defer letPark()
	l.At("chosen", func(lab.Step) { <-goOn })

	// Nothing stays paused by a daemon that is killed, hangs, or is stopped for an upgrade.
	program := filepath.Join(l.Home, "reaper")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM} {
		l.Run("cp", filepath.Join(l.Bin, "reaper"), program).WantCode(0)
		daemon := l.Start(l.Command(program, "run"))
		l.Run("rm", program).WantCode(0) // as an upgrade does, and the guard must start even so
		build.feedUntil("the build to be paused", build.paused)
		client.WaitFor("reaper paused sh (lab:")
		daemon.Signal(signal)
		l.Until("the build to go on", func() bool { return !build.paused() })
		daemon.Signal(syscall.SIGKILL)
		if log := daemon.Wait().Stderr; strings.Contains(log, "nothing is left to park") {
			t.Errorf("the pause outlasted %q:\n%s", signal, log)
		}
	}

	daemon := l.Daemon()
	build.feedUntil("the build to be paused again", build.paused)
	l.Until("status to say so", func() bool { return strings.Contains(l.Reaper("status").Stdout, "The brake is on. It paused sh") })
	letPark()
	idle.WaitParked()
	daemon.WaitLog("go on after")
	if build.paused() || daemon.Metric("reaper_brake_seconds_total") == 0 || strings.Contains(build.Screen(), "Stopped") {
		t.Errorf("the pause is not over, not counted, or was noticed:\n%s\n%s", daemon.Log(), build.Screen())
	}
	if said := l.Reaper("doctor").Stdout; !strings.Contains(said, "brake") {
		t.Errorf("doctor said:\n%s", said)
	}

	// With nothing left to park, the last resort ends the grower alone.
	l.Set("pressure.last_resort", "end")
	daemon.Signal(syscall.SIGHUP)
	build.feedUntil("the build to be ended", func() bool { return !build.tail.Alive() })
	build.WaitFor("status 7")
	build.WaitFor("as the last resort")
}
