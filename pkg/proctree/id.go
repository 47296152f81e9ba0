package proctree

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"syscall"
	"time"
)

// Lookup reads one process. It returns ErrGone for a zombie too.
func Lookup(pid int) (Process, error) {
	// kill(2) takes 0 and less as whole groups, and the kernel keeps 32 bits.
	if pid <= 0 || pid > math.MaxInt32 {
		return Process{}, ErrGone
	}
	return readOne(pid)
}

// Describe reads p's details. They are all empty if p has gone. A program that
// sets its own title overwrites Argv, often with a tail of empty arguments.
func Describe(p Process) Detail {
	detail := readDetail(p)
	if p.check() != nil {
		return Detail{Process: p}
	}
	return detail
}

// splitTerminated splits strings that each end in NUL, and keeps empty ones.
func splitTerminated(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// Device returns the number of the terminal at ttyPath, as Process.TTY has it.
func Device(ttyPath string) (uint64, error) {
	info, err := os.Stat(ttyPath)
	if err != nil {
		return 0, err
	}
	if info.Mode()&os.ModeCharDevice == 0 {
		return 0, fmt.Errorf("%s is not a terminal", ttyPath)
	}
	return uint64(uint32(info.Sys().(*syscall.Stat_t).Rdev)), nil
}

// check returns nil if the pid still belongs to the process. Whatever was read
// by pid before a check that passes was read from the right process.
func (id ID) check() error {
	p, err := Lookup(id.PID)
	if err == nil && p.ID != id {
		return ErrGone
	}
	return err
}

// Alive reports whether the process has yet to exit. A failure to look is not
// taken for an exit.
func (id ID) Alive() bool { return !errors.Is(id.check(), ErrGone) }

// Signal sends sig to the process, or returns ErrGone. On Linux it can never
// reach a later owner of the pid. macOS has no handle for that, and leaves the
// microseconds between the check and the signal.
func (id ID) Signal(sig syscall.Signal) error {
	handle, err := os.FindProcess(id.PID) // on Linux, a pidfd
	if err != nil {
		return err
	}
	defer handle.Release() //nolint:errcheck // it fails only on Windows
	if err := id.check(); err != nil {
		return err
	}
	err = handle.Signal(sig)
	if errors.Is(err, os.ErrProcessDone) {
		return ErrGone
	}
	if err != nil {
		return fmt.Errorf("signal process %d: %w", id.PID, err)
	}
	return nil
}

// Wait returns nil as soon as the process has exited, whether or not its parent
// has reaped it, or else the context's error. It need not be a child.
func (id ID) Wait(ctx context.Context) error {
	id.sleepUntilExit(ctx)
	for start := time.Now(); id.Alive(); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(fastestExitPoll+time.Since(start)/10, slowestExitPoll)):
		}
	}
	return nil
}

// These pace Wait where the kernel gives no notice of an exit. A wait can last for days.
const (
	fastestExitPoll = 10 * time.Millisecond
	slowestExitPoll = time.Second
)

// Usage reads what the process costs, or returns ErrGone.
func (id ID) Usage() (Usage, error) { return readUsage(id) }

// OpenFiles returns the paths that the process holds open, or ErrGone. Sockets
// and pipes have no path and are left out.
func (id ID) OpenFiles() ([]string, error) {
	paths, err := readOpenFiles(id.PID)
	if err := id.check(); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("list the open files of process %d: %w", id.PID, err)
	}
	return paths, nil
}

// Listens reports whether others can connect to the process: at a TCP port or, on
// Linux, a Unix socket. It returns ErrGone for one that has exited.
func (id ID) Listens() (bool, error) {
	listens, err := readListens(id.PID)
	if err := id.check(); err != nil {
		return false, err
	}
	if err != nil {
		return false, fmt.Errorf("list the sockets of process %d: %w", id.PID, err)
	}
	return listens, nil
}
