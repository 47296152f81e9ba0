package pressure

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

// GroupOf returns "": macOS has no cgroups.
func GroupOf(int) Group { return "" }

// kernel is macOS, where the host is the only scope.
type kernel struct{ macHost }

func newKernel() *kernel {
	return &kernel{macHost{
		sysctl: func() (uint32, error) { return unix.SysctlUint32("kern.memorystatus_vm_pressure_level") },
		report: runMemoryPressure,
		now:    time.Now,
	}}
}

func runMemoryPressure() ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	// Never add a flag: the others allocate memory, or fake pressure for the whole system.
	return exec.CommandContext(ctx, "/usr/bin/memory_pressure", "-Q").Output()
}

func (*kernel) cgroups([]Group, Settings) ([]Scope, error) { return nil, nil }

func (*kernel) oomKills() (uint64, error) { return 0, errors.ErrUnsupported }
