package pressure

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/common"
	"github.com/shirou/gopsutil/v3/mem"
)

// kernel reads Linux's files.
type kernel struct {
	proc string // where procfs is mounted
	now  func() time.Time

	mount *mount // nil until found
	// uncapped holds the cgroups seen to have no cap since uncappedSince.
	uncapped      map[Group]bool
	uncappedSince time.Time

	firstOOMKills *uint64
}

func newKernel() *kernel { return &kernel{proc: "/proc", now: time.Now} }

// host counts RAM alone. Free swap is not headroom: by the time it is in use,
// the machine is already slow.
func (k *kernel) host(settings Settings) (Scope, error) {
	ctx := context.WithValue(context.Background(), common.EnvKey, common.EnvMap{common.HostProcEnvKey: k.proc})
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return Scope{}, err
	}
	if memory.Total == 0 { // gopsutil's answer to a file that it cannot open
		return Scope{}, fmt.Errorf("no MemTotal in %s", filepath.Join(k.proc, "meminfo"))
	}
	used := memory.Total - min(memory.Available, memory.Total)
	return Scope{Kind: Host, Name: string(Host), Used: int64(used), Limit: int64(memory.Total)}.withLines(settings), nil
}

func (k *kernel) oomKills() (uint64, error) {
	path := filepath.Join(k.proc, "vmstat")
	vmstat, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(vmstat), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	sinceBoot, err := strconv.ParseUint(count, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("no oom_kill count in %s", path)
	}
	if k.firstOOMKills == nil {
		k.firstOOMKills = &sinceBoot
	}
	return sinceBoot - *k.firstOOMKills, nil
}
