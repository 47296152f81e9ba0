package lab

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/reaper/reaper/pkg/proctree"
)

// openLabs is the set of labs whose tmux server may be running.
var openLabs sync.Map

// abandonLabs cleans up after tests that are still under way.
func abandonLabs() {
	for l := range openLabs.Range {
		_ = l.(*Lab).destroy() // the program is about to exit in failure
	}
}

func (l *Lab) close() {
	l.t.Helper()
	var races []error
	reports, _ := filepath.Glob(filepath.Join(l.root, "race.*"))
	for _, path := range reports {
		report, err := os.ReadFile(path)
		races = append(races, errors.New(string(report)), err)
	}
	l.check(errors.Join(append(races, l.destroy())...))
}

func (l *Lab) destroy() error {
	openLabs.Delete(l)
	err := l.endProcesses()
	l.API.Close()
	if os.Getenv("REAPER_LAB_KEEP") != "" {
		l.t.Logf("the lab's files are in %s", l.root)
		return err
	}
	return errors.Join(err, os.RemoveAll(l.root))
}

func (l *Lab) endProcesses() error {
	l.mu.Lock()
	servers, processes := slices.Clone(l.servers), slices.Clone(l.processes)
	l.mu.Unlock()
	var roots []int
	for _, s := range servers {
		out, _ := s.try("", "display-message", "-p", "#{pid}") // a test may have killed it
		if pid, err := strconv.Atoi(out); err == nil {
			roots = append(roots, pid)
		}
	}
	for _, p := range processes {
		if p.Running() {
			roots = append(roots, p.PID)
		}
	}

	for deadline := time.Now().Add(l.Timeout); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		roots = slices.DeleteFunc(append(roots, l.strays()...), func(pid int) bool { return !Alive(pid) })
		if len(roots) == 0 {
			return nil
		}
		roots = append(roots, Descendants(roots...)...)
		for _, pid := range roots {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have gone by itself
		}
	}
	return errors.New("some of the lab's processes would not end")
}

// strays finds the lab's processes wherever they are in the process tree. One
// must both work inside the lab and carry its mark: a developer's shell does not.
func (l *Lab) strays() (pids []int) {
	for _, p := range processTable().All() {
		// The directory comes first, so that no one else's environment is read.
		if dir, _ := (&process.Process{Pid: int32(p.PID)}).Cwd(); !strings.HasPrefix(dir+"/", l.root+"/") {
			continue
		}
		// macOS withholds the environment of the system's own programs; there an orphan counts as marked.
		if detail := proctree.Describe(p); l.marks(detail) || len(detail.Env) == 0 && p.Parent == 1 {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func (l *Lab) marks(p proctree.Detail) bool { return p.Getenv(rootVar) == l.root }

// processTable is empty if the processes cannot be listed.
func processTable() *proctree.Table {
	table, err := proctree.Snapshot()
	if err != nil {
		return proctree.NewTable(nil)
	}
	return table
}

// Alive reports whether a process exists and is not a zombie.
func Alive(pid int) bool {
	_, err := proctree.Lookup(pid)
	return err == nil
}

// Descendants returns the children of the given processes, their children, and so on.
func Descendants(pids ...int) (family []int) {
	table := processTable()
	for _, pid := range pids {
		for _, p := range table.Tree(pid) {
			if !slices.Contains(pids, p.PID) && !slices.Contains(family, p.PID) {
				family = append(family, p.PID)
			}
		}
	}
	return family
}
