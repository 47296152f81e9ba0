package environ

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Attributes are what a process inherits besides its variables. macOS shows only the niceness.
type Attributes struct {
	Nice  int  `json:"nice"`
	Umask *int `json:"umask,omitempty"`
	// IOPriority is as ioprio_get(2) gives it.
	IOPriority int `json:"io_priority,omitempty"`
	// CPUs are those that it was held to, if that was fewer than reaper may use.
	CPUs []int `json:"cpus,omitempty"`
	// Limits are the soft limits that were set, by the names that prlimit(1) gives them.
	Limits map[string]uint64 `json:"limits,omitempty"`
}

// Command is a program, and all that it is to inherit.
type Command struct {
	Path       string
	Argv, Env  []string
	Attributes *Attributes
}

// Become replaces this process with the command, and returns only if it cannot.
// An attribute that cannot be set, as a lower niceness cannot, is given to warn.
func (c Command) Become(warn func(error)) error {
	// On Linux most attributes are a thread's, and the thread that calls exec passes its own on.
	runtime.LockOSThread()
	if c.Attributes != nil {
		if err := c.Attributes.apply(); err != nil {
			warn(err)
		}
	}
	err := syscall.Exec(c.Path, c.Argv, c.Env)
	if errors.Is(err, syscall.ENOEXEC) { // a shell would run a script that has no #! line
		err = syscall.Exec("/bin/sh", append([]string{"sh", c.Path}, c.Argv[1:]...), c.Env)
	}
	return &os.PathError{Op: "exec", Path: c.Path, Err: err}
}

func (a Attributes) apply() (err error) {
	if a.Umask != nil {
		unix.Umask(*a.Umask)
	}
	if err = unix.Setpriority(unix.PRIO_PROCESS, 0, a.Nice); err != nil {
		err = fmt.Errorf("its niceness cannot be set back to %d: %w", a.Nice, err)
	}
	return errors.Join(err, a.applyLimits())
}
