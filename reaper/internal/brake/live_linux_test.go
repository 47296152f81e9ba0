package brake

// These pause real processes, under real shells in a tmux server of their own. Only memory is made up.

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/claude"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/pause"
	"github.com/reaper/reaper/reaper/internal/world"
)

func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "guard":
		if pause.Guard() != nil {
			os.Exit(1)
		}
	case "grower":
		grow(os.Args[1])
	case "claude": // as an agent runs a tool
		tool := exec.Command("bash", "-c", os.Args[1])
		tool.Stdout, tool.Stderr, tool.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: true}
		_ = tool.Run()
		os.Exit(tool.ProcessState.ExitCode())
	default:
		os.Exit(m.Run())
	}
}

// grow takes memory a few times a second, and exits with 7 once there is a file at path.
func grow(path string) {
	const most, first = 48 * mib, 12 * mib
	memory, _ := syscall.Mmap(-1, 0, most, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	for size := first; ; size += mib {
		if _, err := os.Stat(path); err == nil {
			os.Exit(7)
		}
		// It begins again, so that it is still growing however late a crowded machine lets the brake look.
		if size > most {
			_, size = syscall.Madvise(memory, syscall.MADV_DONTNEED), first
		}
		for at := 0; at < size; at += os.Getpagesize() {
			memory[at] = 1
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// untraceable is a Pauser where the kernel forbids tracing.
type untraceable struct{ world.Pauser }

func (untraceable) Trace([]proctree.ID) ([]proctree.ID, error) { return nil, nil }

type live struct {
	*testing.T
	dir, socket string
	helps       atomic.Bool
}

func newLive(t *testing.T) *live {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "brake") // short, for the socket
	l := &live{T: t, dir: dir, socket: filepath.Join(dir, "tmux")}
	l.check(err)
	t.Cleanup(func() { l.check(os.RemoveAll(dir)) })
	self, err := os.Executable()
	l.check(err)
	for _, name := range []string{"guard", "grower", "claude"} {
		l.check(os.Symlink(self, filepath.Join(dir, name)))
	}
	// The pid is noted first: under the race detector, merely starting is growth enough for a pause.
	l.check(os.WriteFile(filepath.Join(dir, "grow"), []byte("#!/bin/sh\necho $$ >>\"$1\"\nexec grower \"$1.stop\"\n"), 0o700))
	l.tmux("new-session", "-d", "-x", "200", "sleep", "600")
	t.Cleanup(func() { l.tmux("kill-server") })
	return l
}

func (l *live) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *live) tmux(args ...string) string {
	l.Helper()
	cmd := exec.Command("tmux", append([]string{"-S", l.socket, "-f", "/dev/null"}, args...)...)
	cmd.Dir, cmd.Env = l.dir, []string{"HOME=" + l.dir, "PATH=" + l.dir + ":" + os.Getenv("PATH"), "TERM=xterm", "HISTFILE=/dev/null"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (l *live) until(what string, condition func() bool) {
	l.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("timed out waiting for %s", what)
		}
	}
}

func (l *live) world() *world.World {
	return world.Real(model.Settings{}, []agent.Agent{claude.Agent{}}, shelf.At(l.dir), zap.NewNop())
}

func (l *live) listing() Listing {
	at := time.Now()
	panes, err := l.world().Terminal.Panes(l.Context(), l.socket)
	l.check(err)
	return Listing{panes[0].Server, PanesOf(panes), at}
}

// brake runs one on a host that is low and falls by 5 MiB at each reading.
func (l *live) brake(tracing bool) {
	w := l.world()
	pauser := w.Growers.Pauser([]string{filepath.Join(l.dir, "guard")})
	if !tracing {
		pauser = untraceable{pauser}
	}
	b := New(w.Growers, pauser, w.Terminal.Panes, func(e Event) {
		if e.Kind == Failed {
			l.Error(e)
		}
	})
	var readings int64
	l.helps.Store(true)
	b.Update(Outlook{
		Settings: Settings{Limit: time.Minute}, Servers: []Listing{l.listing()},
		Helps: func(pressure.Scope) bool { return l.helps.Load() },
		Read: func() []pressure.Scope {
			readings++
			return []pressure.Scope{host(50*mib - readings%2*5*mib)}
		},
	})
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() { b.Run(ctx); close(done) }()
	l.Cleanup(func() { stop(); <-done })
}

// build is a command line in a pane, in which GROW stands for a process that grows.
type build struct {
	shell, line string
	// paused says whether it can be paused without tracing.
	paused bool

	pane, pids string
}

func (l *live) start(b *build, n int) {
	b.pids = filepath.Join(l.dir, fmt.Sprint("pids", n))
	b.pane = l.tmux(append([]string{"new-window", "-d", "-P", "-F", "#{pane_id}", "env"}, strings.Fields(b.shell)...)...)
	status := "$?"
	if strings.HasPrefix(b.shell, "fish") {
		status = "$status"
	}
	line := strings.ReplaceAll(b.line, "GROW", "grow "+b.pids)
	l.tmux("send-keys", "-t", b.pane, line+`; echo "status" `+status, "Enter")
}

// states returns the kernel's letter for each of a build's growers.
func (b *build) states() (letters string) {
	pids, _ := os.ReadFile(b.pids)
	for pid := range strings.FieldsSeq(string(pids)) {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		if _, rest, found := strings.Cut(string(stat), ") "); found {
			letters += rest[:1]
		}
	}
	return letters
}

func (b *build) isPaused() bool { return b.states() != "" && strings.Trim(b.states(), "Tt") == "" }

func (b *build) oomScore() int {
	pids, _ := os.ReadFile(b.pids)
	pid, _, _ := strings.Cut(string(pids), "\n")
	text, _ := os.ReadFile("/proc/" + pid + "/oom_score_adj")
	score, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return score
}

// finish lets a build end, and checks that its shell saw nothing but that.
func (l *live) finish(b *build) {
	screen := func() string { return l.tmux("capture-pane", "-p", "-t", b.pane) }
	if strings.Contains(screen(), "status 1") {
		l.Errorf("%s did not wait:\n%s", b.shell, screen())
	}
	l.check(os.WriteFile(b.pids+".stop", nil, 0o600))
	l.until(b.line+" to end", func() bool { return strings.Contains(screen(), "status 7") || strings.Contains(screen(), "status 1") })
	if text := strings.ToLower(screen()); !strings.Contains(text, "status 7") || strings.Contains(text, "stopped") || strings.Contains(text, "suspended") {
		l.Errorf("%s noticed:\n%s", b.shell, text)
	}
}

func TestNoShellNoticesAPause(t *testing.T) {
	const bash, zsh, fish, dash = "bash --norc", "zsh -f", "fish --no-config --private", "dash"
	for _, tracing := range []bool{false, true} {
		t.Run(fmt.Sprint("tracing=", tracing), func(t *testing.T) {
			t.Parallel()
			builds := []*build{
				{shell: bash, line: `claude 'GROW; exit $?'`, paused: true},
				{shell: bash, line: `claude 'set -m; GROW; exit $?'`, paused: true},
				{shell: bash, line: `sh -c 'GROW & GROW & wait $!'`, paused: true},
				{shell: bash, line: `x=$(GROW)`},
				{shell: bash, line: `bash --norc -ic 'GROW; exit $?'`},
			}
			for _, shell := range []string{bash, zsh, fish, dash} {
				builds = append(builds, &build{shell: shell, line: "GROW"}, &build{shell: shell, line: `sh -c 'GROW; exit $?'`, paused: true})
			}
			l := newLive(t)
			l.brake(tracing)
			for n, b := range builds {
				b.paused = b.paused || tracing && pause.CanTrace()
				l.start(b, n)
			}
			for _, b := range builds {
				if b.paused {
					l.until(b.shell+" to pause "+b.line, b.isPaused)
				} else if l.until(b.shell+" to mark "+b.line, func() bool { return b.oomScore() == firstToDie }); b.isPaused() {
					t.Errorf("%s under %s was paused", b.line, b.shell)
				}
			}

			l.helps.Store(false)
			for _, b := range builds {
				l.finish(b)
			}
		})
	}
}

func TestPaneCanOptOut(t *testing.T) {
	t.Parallel()
	l := newLive(t)
	out := l.tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "sleep", "600")
	l.tmux("set-option", "-p", "-t", out, model.BrakeOption, "Off")
	if panes := l.listing().Panes; len(panes) != 2 || panes[0].OptsOut || !panes[1].OptsOut {
		t.Errorf("listed %v", panes)
	}
}
