package scenario

// These tests check the lab's own promises, on which every scenario's safety rests.

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestLoginShellsKeepTheLabsPath(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	for _, shell := range lab.Shells {
		pane := l.Open(lab.Window{Command: []string{string(shell), "-l"}})
		pane.WaitPrompt()
		pane.Run(`echo "<$PATH>"`)
		pane.WaitFor("<" + l.Bin + ">")
	}
}

func TestCleanUpEndsEveryProcess(t *testing.T) {
	t.Parallel()
	var pids []int
	var home string
	t.Run("lab", func(t *testing.T) {
		l := lab.New(t)
		a := l.Claude(lab.Launch{Flags: l.StubbornMCP()})
		orphan, err := strconv.Atoi(strings.TrimSpace(l.Run("sh", "-c", "nohup sleep 1000 >/dev/null 2>&1 & echo $!").Stdout))
		if err != nil || !lab.Alive(orphan) {
			t.Fatalf("no orphan to end: %v", err)
		}
		pids, home = []int{a.PID, mcpServerOf(a), orphan}, l.Home
	})
	for _, pid := range pids {
		if lab.Alive(pid) {
			t.Errorf("process %d of %v is still alive", pid, pids)
		}
	}
	if _, err := os.Stat(home); err == nil && os.Getenv("REAPER_LAB_KEEP") == "" {
		t.Errorf("%s is still there", home)
	}
}

func TestAttachedClientSeesAndTypes(t *testing.T) {
	t.Parallel()
	pane := lab.New(t).Shell(lab.Bash)
	client := pane.Attach()
	client.Type("echo $((6 * 7));")
	client.Keys("Enter")
	client.WaitFor("\n42\n")
	if got := pane.Format("#{window_active_clients} #{pane_width}x#{pane_height}"); got != "1 100x30" {
		t.Errorf("clients and size: %s", got)
	}
	client.Detach()
}

func TestHookHoldsItsCallerAndCanKillIt(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	l.Script("pipeline", `for step in one two three; do "$REAPER_HOOK" $step %0; echo $step; done`)
	l.At("one", func(s lab.Step) { s.Pane.Type("typed at " + s.Name) })
	l.At("two", lab.Step.Kill)

	if got := l.Run("pipeline").WantCode(128 + int(syscall.SIGKILL)).Stdout; got != "one\n" {
		t.Errorf("it got as far as %q", got)
	}
	l.Pane("%0").WaitFor("typed at one")
}

func TestStandinHoldsMemoryAndBurnsCPU(t *testing.T) {
	t.Parallel()
	a := lab.New(t).Claude(lab.Launch{Env: []string{"STANDIN_HOLD_MIB=64", "STANDIN_BURN_CPU=1"}})
	p := &process.Process{Pid: int32(a.PID)}
	a.Until("64 MiB and 0.2 s of CPU", func() bool {
		memory, memoryErr := p.MemoryInfo()
		cpu, cpuErr := p.Times()
		return memoryErr == nil && cpuErr == nil && memory.RSS >= 64<<20 && cpu.User+cpu.System >= 0.2
	})
}

func TestStandinExitsBadly(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	exit := func(fault string) *lab.Agent {
		a := l.Claude(lab.Launch{Env: []string{"STANDIN_EXIT=" + fault}})
		a.Submit("/exit")
		return a
	}

	refuser := exit("refuse")
	refuser.Signal(syscall.SIGTERM)
	refuser.Become(lab.Draft)

	shrinker := exit("shrink")
	shrinker.WaitExit()
	if data, err := os.ReadFile(shrinker.Transcript()); err != nil || strings.Contains(string(data), "/exit") {
		t.Errorf("the transcript still has its end: %v", err)
	}

	mover := exit("background")
	mover.WaitExit()
	files, _ := filepath.Glob(filepath.Join(l.Home, ".claude", "sessions", "*.json"))
	holders := 0
	for _, file := range files {
		data, _ := os.ReadFile(file)
		holders += strings.Count(string(data), mover.SessionID)
	}
	if holders != 1 {
		t.Errorf("%d processes hold the session, want 1", holders)
	}
}
