package proctree

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"
)

func statLine(name, state string, threads int) []byte {
	return fmt.Appendf(nil, "42 (%s) %s 7 42 7 34819 -1 4194304 1 2 3 4 100 20 3 4 20 0 %d 0 98765 1000 200 18446744073709551615\n", name, state, threads)
}

func TestParseStat(t *testing.T) {
	for _, name := range []string{"claude", "tmux: server", "a) Z 1 (b", "x\ny", ""} {
		got := must(parseStat(42, statLine(name, "T", 1)))
		want := Process{ID: ID{42, 98765}, Parent: 7, Group: 42, Session: 7, TTY: 34819, Foreground: -1, Name: name, Stopped: true}
		if diff := cmp.Diff(want, got.Process); diff != "" || got.cpu != 1270*time.Millisecond {
			t.Errorf("CPU %v, -want +got:\n%s", got.cpu, diff)
		}
	}
	if _, err := parseStat(42, statLine("a", "Z", 1)); !errors.Is(err, ErrGone) {
		t.Errorf("a zombie: %v", err)
	}
	if _, err := parseStat(42, statLine("a", "Z", 3)); err != nil {
		t.Errorf("a process whose other threads still run: %v", err)
	}
	for _, text := range []string{"", ") (", "42 (a) S 7 42"} {
		if _, err := parseStat(42, []byte(text)); err == nil || errors.Is(err, ErrGone) {
			t.Errorf("%q: %v, want an error other than ErrGone", text, err)
		}
	}
}

func TestParsePrivateMemory(t *testing.T) {
	for status, want := range map[string]int64{
		"Name:\tRssAnon: 9 kB\nVmRSS:\t  900 kB\nRssAnon:\t  100 kB\nRssFile:\t  800 kB\nVmSwap:\t   20 kB\n": 120 << 10,
		"Name:\tkthreadd\n": 0,
	} {
		if got := must(parsePrivateMemory([]byte(status))); got != want {
			t.Errorf("%q gives %d, want %d", status, got, want)
		}
	}
}

func TestReadFileOutgrowsItsBuffer(t *testing.T) {
	got := must(readFile("/proc/self/cmdline", make([]byte, 1)))
	if want := must(os.ReadFile("/proc/self/cmdline")); string(got) != string(want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProcessOnATerminal(t *testing.T) {
	master := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	defer master.Close()
	if err := unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	path := fmt.Sprint("/dev/pts/", must(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)))
	terminal := must(os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0))
	defer terminal.Close()

	command := child("idle")
	command.Stdin = terminal
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	got := Describe(start(t, command))
	if got.TTY != must(Device(path)) || !got.InForeground() || got.Stdin != StdinTerminal {
		t.Errorf("on %s: %+v", path, got)
	}
}

// The roads not taken, to compare with BenchmarkSnapshot and BenchmarkUsage.

func BenchmarkGopsutilParents(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		for _, p := range must(process.Processes()) {
			_, _ = p.Ppid()
		}
	}
}

func BenchmarkSmapsRollup(b *testing.B) {
	path := procPath(start(b, child("costly")).PID, "/smaps_rollup")
	for b.Loop() {
		must(readFile(path, make([]byte, 2048)))
	}
}
