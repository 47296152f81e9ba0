package world

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/mem"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
)

// Processes is the machine's processes. Package proctree gives each call's contract.
type Processes interface {
	// Self is reaper's own pid.
	Self() int
	Snapshot() (*proctree.Table, error)
	Lookup(pid int) (proctree.Process, error)
	Describe(p proctree.Process) proctree.Detail
	Usage(id proctree.ID) (proctree.Usage, error)
	Listens(id proctree.ID) (bool, error)
	// Adopted returns this user's processes that may have outlived their parents.
	Adopted(table *proctree.Table) []proctree.Process
	Alive(id proctree.ID) bool
	Signal(id proctree.ID, signal syscall.Signal) error
	Wait(ctx context.Context, id proctree.ID) error
}

// Memory is the kernel's account of memory. None of its calls touches a disk.
type Memory interface {
	Meter(settings pressure.Settings) Meter
	GroupOf(pid int) pressure.Group
	// Installed is the machine's memory in bytes, or 0 if that cannot be read.
	Installed() int64
}

// Meter is what the core asks of a pressure.Meter.
type Meter interface {
	Read(groups []pressure.Group, agentBytes int64) ([]pressure.Scope, error)
	OOMKills() (uint64, error)
}

// OwnGroup is the cgroup that reaper is in, and so would be any agent that it started.
func (w *World) OwnGroup() pressure.Group { return w.Memory.GroupOf(w.Processes.Self()) }

// Usage adds up a tree. A process that has just gone costs nothing.
func (w *World) Usage(tree []proctree.Detail) (total proctree.Usage) {
	for _, p := range tree {
		if one, err := w.Processes.Usage(p.ID); err == nil {
			total.Memory += one.Memory
			total.CPU += one.CPU
		}
	}
	return total
}

// Measure reads the scopes that hold groups. What the sessions hold now counts
// against the budget, if there is one.
func (w *World) Measure(groups []pressure.Group, sessions []*model.Live) ([]pressure.Scope, error) {
	var held int64
	if w.Settings.Pressure.Budget > 0 {
		for _, s := range sessions {
			held += w.Usage(s.Tree).Memory
		}
	}
	return w.Meter.Read(groups, held)
}

// Exits reports whether a process exits within the timeout.
func (w *World) Exits(ctx context.Context, id proctree.ID, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return w.Processes.Wait(ctx, id) == nil
}

// stopTimeout is how long a process has to heed a signal.
const stopTimeout = 2 * time.Second

// End asks a process to exit, and kills it if it does not. The error is
// proctree.ErrGone if it had gone already.
func (w *World) End(ctx context.Context, id proctree.ID) error {
	if err := w.Processes.Signal(id, syscall.SIGTERM); err != nil || w.Exits(ctx, id, stopTimeout) {
		return err
	}
	if err := w.Processes.Signal(id, syscall.SIGKILL); err != nil && !errors.Is(err, proctree.ErrGone) {
		return err
	}
	if !w.Exits(ctx, id, stopTimeout) {
		return fmt.Errorf("process %d is still there after SIGKILL", id.PID)
	}
	return nil
}

// kernel is the real Processes and Memory.
type kernel struct{}

func (kernel) Self() int                                      { return os.Getpid() }
func (kernel) Snapshot() (*proctree.Table, error)             { return proctree.Snapshot() }
func (kernel) Lookup(pid int) (proctree.Process, error)       { return proctree.Lookup(pid) }
func (kernel) Describe(p proctree.Process) proctree.Detail    { return proctree.Describe(p) }
func (kernel) Usage(id proctree.ID) (proctree.Usage, error)   { return id.Usage() }
func (kernel) Listens(id proctree.ID) (bool, error)           { return id.Listens() }
func (kernel) Alive(id proctree.ID) bool                      { return id.Alive() }
func (kernel) Signal(id proctree.ID, s syscall.Signal) error  { return id.Signal(s) }
func (kernel) Wait(ctx context.Context, id proctree.ID) error { return id.Wait(ctx) }
func (kernel) Meter(settings pressure.Settings) Meter         { return pressure.NewMeter(settings) }
func (kernel) GroupOf(pid int) pressure.Group                 { return pressure.GroupOf(pid) }

func (kernel) Installed() int64 {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 0
	}
	return int64(memory.Total)
}
