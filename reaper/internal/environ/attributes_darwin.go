package environ

import "golang.org/x/sys/unix"

// ReadAttributes returns those of a process, or nil if it has gone.
func ReadAttributes(pid int) *Attributes {
	nice, err := unix.Getpriority(unix.PRIO_PROCESS, pid)
	if err != nil {
		return nil
	}
	return &Attributes{Nice: nice}
}

func (Attributes) applyLimits() error { return nil }
