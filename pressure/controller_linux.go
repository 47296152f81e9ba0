package pressure

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/containerd/cgroups/v3/cgroup1"
	stats1 "github.com/containerd/cgroups/v3/cgroup1/stats"
	"github.com/containerd/cgroups/v3/cgroup2"
)

// errUncapped means that a cgroup has no cap, no memory controller, or has gone.
var errUncapped = errors.New("no cap")

// unlimited is below cgroup v1's "no limit", which varies with the page size.
const unlimited = 1 << 62

// read returns a cgroup's figures. Its swap counts neither as used nor as room:
// the cap is on memory, and reaching it stalls work whether or not it kills.
func (m *mount) read(g Group) (Scope, error) {
	limit, err := m.limit(g)
	if err != nil {
		return Scope{}, err
	}
	readUsage := readUsageV2
	if m.v1 {
		readUsage = readUsageV1
	}
	scope, err := readUsage(m.path(g))
	if err != nil {
		if _, again := m.limit(g); errors.Is(again, errUncapped) {
			return Scope{}, errUncapped // it went between the two reads
		}
		return Scope{}, err
	}
	scope.Kind, scope.Name, scope.Limit = Cgroup, string(g), limit
	scope.Cache = min(scope.Cache, scope.Used) // the files are not read at one instant
	return scope, nil
}

func (m *mount) limit(g Group) (int64, error) {
	var limit int64
	var err error
	switch dir := m.path(g); {
	case !m.v1:
		limit, err = readLimitV2(dir)
	case g == m.top:
		limit, err = readInheritedLimitV1(dir)
	default:
		limit, err = readBytes(dir, "memory.limit_in_bytes")
	}
	// ENODEV comes from a file whose cgroup was removed after it was opened.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENODEV) || err == nil && limit >= unlimited {
		return 0, errUncapped
	}
	return limit, err
}

// readLimitV2 goes around the library, which lacks memory.high and gives 0 for a
// limit that it cannot read. memory.high stalls where memory.max kills.
func readLimitV2(dir string) (int64, error) {
	hard, err := readBytes(dir, "memory.max")
	if err != nil {
		return 0, err
	}
	soft, err := readBytes(dir, "memory.high")
	if errors.Is(err, fs.ErrNotExist) { // sandboxes that imitate cgroups may lack it
		return hard, nil
	}
	return min(hard, soft), err
}

func readUsageV2(dir string) (Scope, error) {
	manager, err := cgroup2.Load("/", cgroup2.WithMountpoint(dir))
	if err != nil {
		return Scope{}, err
	}
	metrics, err := manager.StatFiltered(cgroup2.StatMemory)
	if err != nil {
		return Scope{}, err
	}
	memory := metrics.GetMemory()
	if memory.GetUsage() == 0 { // the library's answer to any failure, and rarely the truth
		if current, err := readBytes(dir, "memory.current"); err != nil {
			return Scope{}, err
		} else if current != 0 {
			return Scope{}, fmt.Errorf("cannot read %s", filepath.Join(dir, "memory.stat"))
		}
	}
	return Scope{
		Used:  workingSet(memory.GetUsage(), memory.GetInactiveFile()),
		Cache: int64(memory.GetActiveFile() + memory.GetSlabReclaimable()),
		Stall: memory.GetPSI().GetSome().GetAvg10(),
	}, nil
}

// readInheritedLimitV1 also sees a cap that lies above a container's own cgroup.
func readInheritedLimitV1(dir string) (int64, error) {
	memory, err := readStatV1(dir)
	if err != nil {
		return 0, err
	}
	if memory.GetHierarchicalMemoryLimit() == 0 {
		return readBytes(dir, "memory.limit_in_bytes")
	}
	return int64(min(memory.GetHierarchicalMemoryLimit(), unlimited)), nil
}

// readUsageV1 has no stall and no reclaimable slab to give.
func readUsageV1(dir string) (Scope, error) {
	memory, err := readStatV1(dir)
	return Scope{
		Used:  workingSet(memory.GetUsage().GetUsage(), memory.GetTotalInactiveFile()),
		Cache: int64(memory.GetTotalActiveFile()),
	}, err
}

func readStatV1(dir string) (*stats1.MemoryStat, error) {
	// The library looks in a folder named "memory" under its root, so ".." leads back to dir.
	var metrics stats1.Metrics
	err := cgroup1.NewMemory(dir, cgroup1.IgnoreModules("memsw", "kmem", "kmem.tcp")).Stat("..", &metrics)
	return metrics.GetMemory(), err
}

func workingSet(usage, inactiveFile uint64) int64 { return int64(usage - min(inactiveFile, usage)) }

func readBytes(dir, file string) (int64, error) {
	path := filepath.Join(dir, file)
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	text := strings.TrimSpace(string(data))
	if text == "max" {
		return math.MaxInt64, nil
	}
	size, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s holds %q, which is not a size", path, text)
	}
	return int64(min(size, math.MaxInt64)), nil
}
