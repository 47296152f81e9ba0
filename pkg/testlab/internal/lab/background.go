package lab

import (
	"slices"

	"github.com/shirou/gopsutil/v3/process"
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
	pids, _ := process.Pids() // none, if they cannot be listed
	return slices.ContainsFunc(pids, func(pid int32) bool {
		p := &process.Process{Pid: pid}
		exe, _ := p.Exe()
		argv, _ := p.CmdlineSlice()
		if exe != l.programs.reaper && !slices.Contains(argv, l.programs.reaper) {
			return false
		}
		// macOS does not tell another process's environment; there every lab's reapers count.
		env, err := p.Environ()
		return err != nil || slices.Contains(env, rootVar+"="+l.root)
	})
}
