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
	all, _ := process.Pids()
	for _, pid := range all {
		p := &process.Process{Pid: pid}
		if dir, _ := p.Cwd(); !strings.HasPrefix(dir+"/", l.root+"/") {
			continue
		}
		// macOS does not tell another process's environment; there an orphan counts as marked.
		env, err := p.Environ()
		if parent, _ := p.Ppid(); slices.Contains(env, rootVar+"="+l.root) || err != nil && parent == 1 {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// Alive reports whether a process exists and is not a zombie.
func Alive(pid int) bool {
	if pid <= 0 || syscall.Kill(pid, 0) != nil {
		return false
	}
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

// Descendants returns the children of the given processes, their children, and so on.
func Descendants(pids ...int) []int {
	children := map[int][]int{}
	all, _ := process.Pids()
	for _, pid := range all {
		if parent, err := (&process.Process{Pid: pid}).Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], int(pid))
		}
	}
	family := slices.Clone(pids)
	for i := 0; i < len(family); i++ {
		parent := family[i]
		family = append(family, children[parent]...)
		delete(children, parent)
	}
	return family[len(pids):]
}
