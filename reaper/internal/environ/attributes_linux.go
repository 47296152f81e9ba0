package environ

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"
)

// resources are the limits that people set to cap a program. The runtimes of the
// agents raise the limit on open files by themselves.
var resources = map[string]int{
	"as": unix.RLIMIT_AS, "core": unix.RLIMIT_CORE, "cpu": unix.RLIMIT_CPU, "data": unix.RLIMIT_DATA,
	"fsize": unix.RLIMIT_FSIZE, "nproc": unix.RLIMIT_NPROC, "stack": unix.RLIMIT_STACK,
}

const ioprioWhoProcess = 1

var umaskLine = regexp.MustCompile(`(?m)^Umask:\s*([0-7]+)$`)

// ReadAttributes returns those of a process, or nil if it has gone.
func ReadAttributes(pid int) *Attributes {
	priority, err := unix.Getpriority(unix.PRIO_PROCESS, pid)
	if err != nil {
		return nil
	}
	a := &Attributes{Nice: 20 - priority, CPUs: heldTo(pid), Limits: map[string]uint64{}} // the system call counts down from 20
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))                         // without it, the umask is the shell's
	if match := umaskLine.FindSubmatch(status); match != nil {
		umask, _ := strconv.ParseInt(string(match[1]), 8, 0) // the pattern has checked it
		a.Umask = new(int(umask))
	}
	if priority, _, errno := unix.Syscall(unix.SYS_IOPRIO_GET, ioprioWhoProcess, uintptr(pid), 0); errno == 0 {
		a.IOPriority = int(priority)
	}
	for name, resource := range resources {
		var limit unix.Rlimit
		if unix.Prlimit(pid, resource, nil, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
			a.Limits[name] = limit.Cur
		}
	}
	return a
}

func heldTo(pid int) (cpus []int) {
	var its, ours unix.CPUSet
	if unix.SchedGetaffinity(pid, &its) != nil || unix.SchedGetaffinity(0, &ours) != nil || its.Count() >= ours.Count() {
		return nil
	}
	for cpu := 0; len(cpus) < its.Count(); cpu++ {
		if its.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func (a Attributes) applyLimits() error {
	var errs []error
	try := func(what string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("its %s cannot be set again: %w", what, err))
		}
	}
	if len(a.CPUs) > 0 {
		var set unix.CPUSet
		for _, cpu := range a.CPUs {
			set.Set(cpu)
		}
		try("CPU affinity", unix.SchedSetaffinity(0, &set))
	}
	if a.IOPriority != 0 {
		if _, _, errno := unix.Syscall(unix.SYS_IOPRIO_SET, ioprioWhoProcess, 0, uintptr(a.IOPriority)); errno != 0 {
			try("I/O priority", errno)
		}
	}
	for name, resource := range resources {
		var limit unix.Rlimit
		if soft, set := a.Limits[name]; set && unix.Getrlimit(resource, &limit) == nil {
			limit.Cur = min(soft, limit.Max)
			try(name+" limit", unix.Setrlimit(resource, &limit))
		}
	}
	return errors.Join(errs...)
}
