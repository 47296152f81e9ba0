package proctree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// readAll goes around gopsutil. For 157 processes on a 2 GHz Xeon it takes 4.5 ms
// of CPU and allocates 60 kB; gopsutil takes 25 ms and 2.8 MB for the parents alone.
func readAll() ([]Process, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	r, err := newReader()
	if err != nil {
		return nil, err
	}
	processes := make([]Process, 0, len(names))
	for _, name := range names {
		if name[0] < '0' || name[0] > '9' {
			continue
		}
		pid, err := strconv.Atoi(name)
		if err != nil {
			return nil, err
		}
		p, err := r.process(pid)
		switch {
		case err == nil:
			processes = append(processes, p)
		case errors.Is(err, ErrGone), errors.Is(err, fs.ErrPermission): // hidepid=1 denies other users'
		default:
			return nil, err
		}
	}
	return processes, nil
}

func readOne(pid int) (Process, error) {
	r, err := newReader()
	if err != nil {
		return Process{}, err
	}
	return r.process(pid)
}

// readUsage takes memory from status, whose counters cost the same at any size.
// smaps_rollup walks the page tables: for a process of 300 MiB on a 2 GHz Xeon it
// took 6.4 ms of CPU against 44 µs for all of this, and its Pss_Anon gave the same
// figure. The price is that pages shared after a fork with no exec count in both
// processes. gopsutil has no RssAnon, and its times omit reaped children.
func readUsage(id ID) (Usage, error) {
	status, err := readFile(procPath(id.PID, "/status"), make([]byte, 2048))
	if err != nil {
		return Usage{}, err
	}
	memory, err := parsePrivateMemory(status)
	if err != nil {
		return Usage{}, fmt.Errorf("/proc/%d/status: %w", id.PID, err)
	}
	s, err := readStat(id.PID, status[:cap(status)])
	if err != nil {
		return Usage{}, err
	}
	if s.ID != id {
		return Usage{}, ErrGone
	}
	return Usage{Memory: memory, CPU: s.cpu, Reaped: s.reaped}, nil
}

// reader holds what the processes of one snapshot share.
type reader struct {
	boot   time.Time
	uid    uint32
	buffer []byte
}

func newReader() (reader, error) {
	boot, err := bootTime()
	return reader{boot: boot, uid: uint32(os.Geteuid()), buffer: make([]byte, 1024)}, err
}

// lastBoot is what bootTime last returned, in nanoseconds since the epoch.
var lastBoot atomic.Int64

// bootTime changes only when the clock is stepped, so that two readings of a process
// agree on when it started. The btime in /proc/stat is whole seconds, which would
// date a process up to a second before the files that it wrote on starting.
func bootTime() (time.Time, error) {
	for {
		var uptime unix.Timespec
		before := time.Now()
		if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
			return time.Time{}, fmt.Errorf("read the time since boot: %w", err)
		}
		if time.Since(before) > tick/2 {
			continue // the thread was held up between the two clocks
		}
		boot, last := before.UnixNano()-uptime.Nano(), lastBoot.Load()
		if time.Duration(boot-last).Abs() <= tick {
			return time.Unix(0, last), nil
		}
		lastBoot.CompareAndSwap(last, boot)
	}
}

func (r reader) process(pid int) (Process, error) {
	// The files inside turn root's when a process forbids core dumps. The
	// directory keeps its owner.
	var dir unix.Stat_t
	path := procPath(pid, "")
	if err := unix.Stat(path, &dir); err != nil {
		return Process{}, procError(path, err)
	}
	s, err := readStat(pid, r.buffer)
	if err != nil {
		return Process{}, err
	}
	s.Mine = dir.Uid == r.uid
	s.Started = r.boot.Add(time.Duration(s.Start) * tick)
	return s.Process, nil
}

func readStat(pid int, buffer []byte) (stat, error) {
	text, err := readFile(procPath(pid, "/stat"), buffer)
	if err != nil {
		return stat{}, err
	}
	return parseStat(pid, text)
}

// readFile reads a file that the kernel gives whole to a read with room for it.
// It makes three system calls, where os.ReadFile makes about ten.
func readFile(path string, buffer []byte) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, procError(path, err)
	}
	defer unix.Close(fd) //nolint:errcheck // it was only read
	for {
		n, err := unix.Pread(fd, buffer, 0)
		if err != nil {
			return nil, procError(path, err)
		}
		if n < len(buffer) {
			return buffer[:n], nil
		}
		buffer = make([]byte, 4*len(buffer))
	}
}

func procPath(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + file }

func procError(path string, err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return ErrGone
	}
	return &fs.PathError{Op: "read", Path: path, Err: err}
}

// sleepUntilExit waits on a pidfd. Where there is none to be had, as before
// Linux 5.10 or under some seccomp filters, it returns at once and Wait polls.
func (id ID) sleepUntilExit(ctx context.Context) {
	fd, err := unix.PidfdOpen(id.PID, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	defer pidfd.Close()
	conn, err := pidfd.SyscallConn()
	if err != nil {
		return
	}
	stop := context.AfterFunc(ctx, func() { _ = pidfd.SetReadDeadline(time.Now()) })
	defer stop()
	_ = conn.Read(func(uintptr) bool { return !id.Alive() })
}
