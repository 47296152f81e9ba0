package proctree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

const (
	childMemory = 64 << 20
	childCPU    = 100 * time.Millisecond
)

// TestMain makes the test binary its own subject when ROLE is set.
func TestMain(m *testing.M) {
	switch os.Getenv("PROCTREE_ROLE") {
	case "":
		os.Exit(m.Run())
	case "spin":
		for used := (syscall.Rusage{}); time.Duration(used.Utime.Nano()+used.Stime.Nano()) < childCPU; {
			_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used)
		}
	case "costly":
		memory := slices.Repeat([]byte{1}, childMemory)
		if err := child("spin").Run(); err != nil {
			panic(err)
		}
		defer runtime.KeepAlive(memory)
		fallthrough
	default:
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.NewFile(3, "lifeline"))
	}
}

func child(role string, args ...string) *exec.Cmd {
	self, _ := os.Executable()
	command := exec.Command(self, args...)
	command.Env = []string{"PROCTREE_ROLE=" + role}
	return command
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start runs command until the test ends, and leaves it unreaped until then.
func start(tb testing.TB, command *exec.Cmd) Process {
	tb.Helper()
	lifeline, held, err := os.Pipe()
	if err != nil {
		tb.Fatal(err)
	}
	defer lifeline.Close()
	command.ExtraFiles = append([]*os.File{lifeline}, command.ExtraFiles...)
	output := must(command.StdoutPipe())
	if err := command.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _, _, _ = held.Close(), command.Process.Kill(), command.Wait() })
	must(bufio.NewReader(output).ReadString('\n'))
	return must(Lookup(command.Process.Pid))
}

func TestSnapshotSeesAChild(t *testing.T) {
	command := child("idle")
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	before := time.Now()
	started := start(t, command)
	after := time.Now()

	p, ok := must(Snapshot()).Get(started.PID)
	if !ok || p.ID != started.ID || p.Parent != os.Getpid() || p.Group != p.PID || p.Session != p.PID || p.TTY != 0 || !p.Mine || p.Stopped {
		t.Errorf("got %+v", p)
	}
	if slack := 100 * time.Millisecond; p.Started.Before(before.Add(-slack)) || p.Started.After(after.Add(slack)) {
		t.Errorf("started %v, want between %v and %v", p.Started, before, after)
	}
}

func TestDescribe(t *testing.T) {
	command := child("idle", "two words", "", "é\n", "", "")
	command.Dir = must(filepath.EvalSymlinks(t.TempDir()))
	must(command.StdinPipe())
	got := Describe(start(t, command))
	if !slices.Equal(got.Argv, command.Args) || !slices.Equal(got.Env, command.Env) {
		t.Errorf("argv %q and environment %q, want %q and %q", got.Argv, got.Env, command.Args, command.Env)
	}
	if got.Dir != command.Dir || got.Exe != must(filepath.EvalSymlinks(command.Path)) || got.Stdin != StdinChannel {
		t.Errorf("got %+v", got)
	}
	if got := Describe(start(t, child("idle"))).Stdin; got != StdinFile {
		t.Errorf("/dev/null is input of kind %d", got)
	}
}

func TestOpenFiles(t *testing.T) {
	file := must(os.Create(filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "a b.jsonl")))
	defer file.Close()
	command := child("idle")
	command.ExtraFiles = []*os.File{file}
	paths := must(start(t, command).OpenFiles())
	if !slices.Contains(paths, file.Name()) || slices.ContainsFunc(paths, func(p string) bool { return !filepath.IsAbs(p) }) {
		t.Errorf("got %q, want only paths, and %q among them", paths, file.Name())
	}
}

func TestUsageCountsMemoryAndReapedChildren(t *testing.T) {
	usage := must(start(t, child("costly")).Usage())
	if usage.Memory < childMemory || usage.CPU < childCPU*8/10 { // Linux rounds each part down to a tick
		t.Errorf("got %+v, want at least %d bytes and about %v", usage, childMemory, childCPU)
	}
}

func TestWaitEndsWithTheProcessOrTheContext(t *testing.T) {
	p := start(t, child("idle"))
	brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := p.Wait(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Wait on a live process: %v", err)
	}

	waited := make(chan error)
	go func() { waited <- p.Wait(t.Context()) }()
	if err := errors.Join(p.Signal(syscall.SIGTERM), <-waited); err != nil {
		t.Fatal(err)
	}
	expectGone(t, p)
	if _, listed := must(Snapshot()).Get(p.PID); listed {
		t.Error("the zombie is in the snapshot")
	}
}

func TestALaterOwnerOfThePidIsLeftAlone(t *testing.T) {
	owner := start(t, child("idle"))
	earlier := owner
	earlier.Start--
	expectGone(t, earlier)
	if !owner.Alive() {
		t.Error("the signal reached the new owner")
	}
}

func TestImpossiblePidsAreGone(t *testing.T) {
	for _, pid := range []int{0, -1, 1<<32 + os.Getpid()} {
		if _, err := Lookup(pid); !errors.Is(err, ErrGone) {
			t.Errorf("Lookup(%d): %v", pid, err)
		}
		if err := (ID{PID: pid}).Signal(0); !errors.Is(err, ErrGone) {
			t.Errorf("Signal to %d: %v", pid, err)
		}
	}
}

func expectGone(t *testing.T, p Process) {
	t.Helper()
	_, usageErr := p.Usage()
	_, filesErr := p.OpenFiles()
	for call, err := range map[string]error{"Usage": usageErr, "OpenFiles": filesErr, "Signal": p.Signal(syscall.SIGKILL)} {
		if !errors.Is(err, ErrGone) {
			t.Errorf("%s: %v, want ErrGone", call, err)
		}
	}
	if p.Alive() || Describe(p).Argv != nil || p.Wait(t.Context()) != nil {
		t.Error("it is still taken for alive")
	}
}

func TestDeviceRefusesAPlainFile(t *testing.T) {
	if device, err := Device(os.Args[0]); err == nil {
		t.Errorf("got device %d", device)
	}
}

func BenchmarkSnapshot(b *testing.B) {
	b.ReportAllocs()
	var table *Table
	for b.Loop() {
		table = must(Snapshot())
	}
	b.ReportMetric(float64(len(table.All())), "processes")
}

func BenchmarkUsage(b *testing.B) {
	p := start(b, child("costly"))
	for b.Loop() {
		must(p.Usage())
	}
}

func TestReadingsAgreeOnWhenAProcessStarted(t *testing.T) {
	first, err := Lookup(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	for range 100 {
		if again, err := Lookup(os.Getpid()); err != nil || !again.Started.Equal(first.Started) {
			t.Fatalf("it started at %v, and then at %v (%v)", first.Started, again.Started, err)
		}
	}
}
