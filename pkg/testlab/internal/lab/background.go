package lab

import (
	"path/filepath"
	"slices"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/reaper/reaper/pkg/proctree"
)

// WaitReapers waits until no reaper runs in the lab, not even one that was detached.
func (l *Lab) WaitReapers() {
	l.t.Helper()
	// One look can fall between a reaper and the one that it starts.
	l.Until("reaper's background work to end", func() bool {
		first, second := l.reaperRuns(), l.reaperRuns()
		return !first && !second
	})
}

func (l *Lab) reaperRuns() bool {
	// A process is known by its file's real path, which on macOS that of a temporary folder is not.
	program, _ := filepath.EvalSymlinks(l.programs.reaper) // the lab has found it
	return slices.ContainsFunc(processTable().All(), func(p proctree.Process) bool {
		seen := &process.Process{Pid: int32(p.PID)}
		exe, _ := seen.Exe()
		argv, _ := seen.CmdlineSlice()
		return (exe == program || slices.Contains(argv, program)) && l.marks(proctree.Describe(p))
	})
}
