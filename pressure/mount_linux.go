package pressure

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/containerd/cgroups/v3"
	"github.com/moby/sys/mountinfo"
)

// GroupOf returns pid's memory cgroup, or "" if the process has gone.
func GroupOf(pid int) Group { return groupOf("/proc", pid) }

func groupOf(proc string, pid int) Group {
	legacy, unified, err := cgroups.ParseCgroupFileUnified(filepath.Join(proc, strconv.Itoa(pid), "cgroup"))
	if err != nil {
		return ""
	}
	// A hybrid host lists both, and its unified tree has no memory controller.
	if path, ok := legacy["memory"]; ok {
		return Group(path)
	}
	return Group(unified)
}

// mount is where the memory controller's files are. The zero mount is none.
type mount struct {
	dir string
	// top is the group that dir shows. It is not "/" in a container that is
	// given its own subtree and no cgroup namespace.
	top Group
	v1  bool
}

func findMount(proc string) (*mount, error) {
	file, err := os.Open(filepath.Join(proc, "self", "mountinfo"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table, err := mountinfo.GetMountsFromReader(file, mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	if err != nil {
		return nil, err
	}
	var best mount
	for _, entry := range table {
		m := mount{dir: entry.Mountpoint, top: Group(entry.Root), v1: entry.FSType == "cgroup"}
		if m.v1 && !slices.Contains(strings.Split(entry.VFSOptions, ","), "memory") {
			continue
		}
		// The first wins, unless a later one covers it or the host is a hybrid.
		if best.dir == "" || m.dir == best.dir || m.v1 && !best.v1 {
			best = m
		}
	}
	return &best, nil
}

// path is the directory of g, which is within m.top.
func (m *mount) path(g Group) string {
	return filepath.Join(m.dir, strings.TrimPrefix(string(g), string(m.top)))
}
