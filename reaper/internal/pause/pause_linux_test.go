package pause

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "guard":
		if Guard() != nil {
			os.Exit(1)
		}
	case "owner":
		own(os.Args[1], os.Args[2], os.Args[3])
	default:
		os.Exit(m.Run())
	}
}

// own makes a pause of each kind, prints its guard's pid, and renews the lease until its input ends. It then hangs.
func own(dir, stopped, traced string) {
	id := func(pid string) proctree.ID {
		n, _ := strconv.Atoi(pid)
		p, _ := proctree.Lookup(n)
		return p.ID
	}
	p := New(filepath.Join(dir, "journal"), []string{os.Args[0], "guard"})
	_, err := p.Trace([]proctree.ID{id(traced)})
	if err != nil || p.Freeze(dir) != nil || p.Stop(id(stopped)) != nil {
		os.Exit(1)
	}
	fmt.Println(p.guard.process.Process.Pid)
	hang := make(chan struct{})
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); close(hang) }()
	for {
		select {
		case <-hang:
			time.Sleep(time.Minute)
		case <-time.After(RenewEvery):
			if p.Renew() != nil {
				_ = p.Release(false)
			}
		}
	}
}

// scene is two processes, and a folder that plays a cgroup.
type scene struct {
	*testing.T
	dir             string
	stopped, traced proctree.ID
}

func newScene(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	s := scene{T: t, dir: t.TempDir()}
	s.check(os.WriteFile(filepath.Join(s.dir, freezeFile), []byte("0"), 0o600))
	s.stopped, s.traced = s.start(exec.Command("sleep", "600")), s.start(exec.Command("sleep", "600"))
	return s
}

func (s scene) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scene) start(cmd *exec.Cmd) proctree.ID {
	s.check(cmd.Start())
	s.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	p, err := proctree.Lookup(cmd.Process.Pid)
	s.check(err)
	return p.ID
}

func (s scene) journal() string { return filepath.Join(s.dir, "journal") }

func (s scene) pauser() *Pauser {
	p := New(s.journal(), []string{os.Args[0], "guard"})
	s.Cleanup(func() { s.check(p.Release(false)) })
	return p
}

func stopped(id proctree.ID) bool {
	p, _ := proctree.Lookup(id.PID)
	return p.Stopped
}

// await waits until all three are paused, or none is.
func (s scene) await(paused bool) {
	s.Helper()
	s.until(func() bool {
		frozen, _ := os.ReadFile(filepath.Join(s.dir, freezeFile))
		return (string(frozen) == "1") == paused && stopped(s.stopped) == paused && stopped(s.traced) == (paused && CanTrace())
	})
}

func (s scene) until(condition func() bool) {
	s.Helper()
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("timed out")
		}
	}
}

func TestNothingStaysPaused(t *testing.T) {
	type parties struct {
		scene
		owner, guard proctree.ID
		input        io.Closer
	}
	for name, mishap := range map[string]func(parties){
		"the owner is killed":     func(p parties) { p.check(p.owner.Signal(syscall.SIGKILL)) },
		"its group is killed":     func(p parties) { p.check(syscall.Kill(-p.owner.PID, syscall.SIGKILL)) },
		"the owner is stopped":    func(p parties) { p.check(p.owner.Signal(syscall.SIGSTOP)) },
		"the owner hangs":         func(p parties) { p.check(p.input.Close()) },
		"the guard is killed":     func(p parties) { p.check(p.guard.Signal(syscall.SIGKILL)) },
		"the guard is terminated": func(p parties) { p.check(p.guard.Signal(syscall.SIGTERM)) },
		"both are killed": func(p parties) {
			p.check(p.owner.Signal(syscall.SIGSTOP))
			p.check(p.guard.Signal(syscall.SIGKILL))
			p.check(p.owner.Signal(syscall.SIGKILL))
			p.check(p.pauser().Recover())
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := parties{scene: newScene(t)}
			cmd := exec.Command(os.Args[0], p.dir, fmt.Sprint(p.stopped.PID), fmt.Sprint(p.traced.PID), "owner")
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			out, err := cmd.StdoutPipe()
			p.check(err)
			p.input, err = cmd.StdinPipe()
			p.check(err)
			p.owner = p.start(cmd)
			line, err := bufio.NewReader(out).ReadString('\n')
			p.check(err)
			pid, _ := strconv.Atoi(strings.TrimSpace(line))
			guard, err := proctree.Lookup(pid)
			p.check(err)
			p.guard = guard.ID

			p.await(true)
			mishap(p)
			p.await(false)
			p.until(func() bool { return !p.guard.Alive() })
		})
	}
}

func TestNothingIsPausedThatWasNotWrittenDown(t *testing.T) {
	s := newScene(t)
	for _, p := range []*Pauser{
		New(filepath.Join(s.dir, freezeFile, "journal"), []string{os.Args[0], "guard"}),
		New(s.journal(), []string{filepath.Join(s.dir, "no-such-guard")}),
	} {
		if p.Stop(s.stopped) == nil || p.Freeze(s.dir) == nil {
			t.Error("it reported a pause")
		}
		s.await(false)
		s.check(p.Release(false))
	}
}

func TestPauseAfterPause(t *testing.T) {
	s := newScene(t)
	p := s.pauser()
	for _, stayReady := range []bool{true, false} {
		_, err := p.Trace([]proctree.ID{s.traced})
		s.check(errors.Join(err, p.Freeze(s.dir), p.Stop(s.stopped)))
		s.await(true)
		s.check(p.Release(stayReady))
		s.await(false)
		if left, err := os.ReadFile(s.journal()); len(left) > 0 || (err == nil) != stayReady {
			t.Errorf("the journal holds %q (%v)", left, err)
		}
	}
}

func TestSignalDuringTracingIsDeliveredAfterwards(t *testing.T) {
	s := newScene(t)
	p := s.pauser()
	_, err := p.Trace([]proctree.ID{s.traced})
	s.check(err)
	s.check(s.traced.Signal(syscall.SIGINT))
	s.check(p.Release(false))
	s.until(func() bool { return !s.traced.Alive() })
}

func TestRecoverPassesOverWhatIsGoneOrCutShort(t *testing.T) {
	s := newScene(t)
	s.check(s.stopped.Signal(syscall.SIGSTOP))
	s.check(s.traced.Signal(syscall.SIGSTOP))
	s.until(func() bool { return stopped(s.stopped) && stopped(s.traced) })
	line := func(pid int, start uint64) string {
		return fmt.Sprintf(`{"stopped":{"pid":%d,"start":%d}}`+"\n", pid, start)
	}
	text := line(s.stopped.PID, s.stopped.Start) + line(s.traced.PID, s.traced.Start-1) + `{"frozen":"/no/such/scope"}` + "\n" + `{"stopp`
	s.check(os.WriteFile(s.journal(), []byte(text), 0o600))
	s.check(s.pauser().Recover())
	if _, err := os.Stat(s.journal()); err == nil || stopped(s.stopped) || !stopped(s.traced) {
		t.Error("want the journal gone, its process running, and the later owner of a pid left alone")
	}
}
