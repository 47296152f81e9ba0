package pause

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/pkg/proctree"
)

// PaneScope returns "": macOS has no cgroups.
func PaneScope(int) (dir string, members []int) { return "", nil }

// CanTrace reports false: macOS keeps that for signed debuggers.
func CanTrace() bool { return false }

func trace(proctree.ID) error { return errors.ErrUnsupported }

// ReadSigns returns the signs of a process.
func ReadSigns(pid int) (Signs, error) {
	const traced = 0x800 // P_TRACED, from xnu's sys/proc.h
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Signs{}, err
	}
	return Signs{
		Traced:     entry.Proc.P_flag&traced != 0,
		JobControl: (entry.Proc.P_sigignore|entry.Proc.P_sigcatch)&(1<<(syscall.SIGTSTP-1)) != 0,
	}, nil
}
