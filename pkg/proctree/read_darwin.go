package proctree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// From xnu's sys/proc.h and sys/param.h.
const (
	stateStopped = 4  // SSTOP
	stateZombie  = 5  // SZOMB
	noDevice     = -1 // NODEV
)

func readAll() ([]Process, error) { return readTable("kern.proc.all") }

func readOne(pid int) (Process, error) {
	// SysctlKinfoProc would report a missing process as an I/O error.
	processes, err := readTable("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	if len(processes) == 0 {
		return Process{}, ErrGone
	}
	return processes[0], nil
}

func readTable(name string, args ...int) ([]Process, error) {
	entries, err := unix.SysctlKinfoProcSlice(name, args...)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	uid := uint32(os.Geteuid())
	processes := make([]Process, 0, len(entries))
	for i := range entries {
		if entry := &entries[i]; entry.Proc.P_stat != stateZombie && entry.Proc.P_pid != 0 {
			processes = append(processes, newProcess(entry, uid))
		}
	}
	return processes, nil
}

func newProcess(entry *unix.KinfoProc, uid uint32) Process {
	started := time.Unix(entry.Proc.P_starttime.Unix())
	p := Process{
		ID:         ID{PID: int(entry.Proc.P_pid), Start: uint64(started.UnixMicro())},
		Parent:     int(entry.Eproc.Ppid),
		Group:      int(entry.Eproc.Pgid),
		Foreground: int(entry.Eproc.Tpgid),
		Name:       unix.ByteSliceToString(entry.Proc.P_comm[:]),
		Mine:       entry.Eproc.Ucred.Uid == uid,
		Stopped:    entry.Proc.P_stat == stateStopped,
		Started:    started,
	}
	if entry.Eproc.Tdev != noDevice {
		p.TTY = uint64(uint32(entry.Eproc.Tdev))
	}
	if session, err := unix.Getsid(p.PID); err == nil { // the table does not have it
		p.Session = session
	}
	return p
}

func readUsage(id ID) (Usage, error) {
	lib, err := loadLibproc()
	if err != nil {
		return Usage{}, err
	}
	usage, err := lib.usage(id.PID)
	if err := id.check(); err != nil {
		return Usage{}, err
	}
	return usage, err
}

func readDetail(p Process) Detail {
	detail := Detail{Process: p}
	if data, err := unix.SysctlRaw("kern.procargs2", p.PID); err == nil {
		detail.Exe, detail.Argv, detail.Env, _ = parseProcArgs(data)
	}
	if lib, err := loadLibproc(); err == nil {
		// The path it was launched by may be a link, but outlasts an update that removes the binary.
		detail.Exe = cmp.Or(lib.exe(p.PID), detail.Exe)
		detail.Dir, detail.Stdin = lib.dir(p.PID), lib.stdin(p)
	}
	return detail
}

func readOpenFiles(pid int) ([]string, error) {
	lib, err := loadLibproc()
	if err != nil {
		return nil, err
	}
	list, err := lib.descriptors(pid)
	var paths []string
	for _, d := range list {
		if d.Type != fdVnode {
			continue
		}
		if file, ok := lib.file(pid, d.FD); ok && file.path() != "" {
			paths = append(paths, file.path())
		}
	}
	return paths, err
}

// sleepUntilExit returns at once and leaves Wait to poll, at one sysctl a time.
func (ID) sleepUntilExit(context.Context) {}
