// Package proctree reads the machine's processes: who descends from whom, what
// each was started with, and what it costs. It names a process by pid and start
// time together, so that a reused pid is never mistaken for its last owner.
package proctree

import (
	"errors"
	"strings"
	"time"
)

// ErrGone means that the process has exited, or that its pid is now another's.
var ErrGone = errors.New("the process is gone")

// ID names one process until the machine restarts.
type ID struct {
	PID int `json:"pid"`
	// Start is the kernel's own start stamp, which no clock step changes: ticks
	// since boot on Linux, microseconds since the epoch on macOS.
	Start uint64 `json:"start"`
}

// Process is what a snapshot knows of every process.
type Process struct {
	ID
	Parent  int
	Group   int
	Session int
	// TTY is the controlling terminal's device number as stat(2) gives it, or 0.
	TTY uint64
	// Foreground is the process group that reads from that terminal.
	Foreground int
	// Name is the kernel's short name for the program.
	Name    string
	Mine    bool // it runs as this user
	Stopped bool
	Started time.Time
}

// InForeground reports whether keys typed on p's terminal reach p's group.
func (p Process) InForeground() bool {
	return p.TTY != 0 && p.Group == p.Foreground
}

// Stdin is the kind of file that a process reads its input from.
type Stdin int

// The kinds of standard input.
const (
	StdinUnknown  Stdin = iota
	StdinTerminal       // a terminal
	StdinChannel        // a socket or a pipe
	StdinFile           // anything else, /dev/null included
)

// Detail adds what is too costly to read for every process. A field that the
// kernel withholds, as it does for another user's process, is left empty.
type Detail struct {
	Process
	Argv []string
	// Env is the environment that the process started with. It holds secrets.
	Env   []string
	Exe   string
	Dir   string
	Stdin Stdin
}

// Getenv returns the value that the process started with for name, or "".
func (d Detail) Getenv(name string) string {
	for _, entry := range d.Env {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// Usage is what one process costs.
type Usage struct {
	// Memory is the bytes that its exit would free: private and swapped pages
	// on Linux, the footprint on macOS.
	Memory int64
	// CPU is its user and system time, with that of the children it has reaped.
	CPU time.Duration
	// Reaped is the part of CPU that those children used.
	Reaped time.Duration
}
