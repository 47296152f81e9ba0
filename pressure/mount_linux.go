package pressure

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/containerd/cgroups/v3"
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

var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

func findMount(proc string) (*mount, error) {
	table, err := os.ReadFile(filepath.Join(proc, "self", "mountinfo"))
	if err != nil {
		return nil, err
	}
	var best mount
	for line := range strings.Lines(string(table)) {
		m, ok := parseMount(line)
		// The first wins, unless a later one covers it or the host is a hybrid.
		if ok && (best.dir == "" || m.dir == best.dir || m.v1 && !best.v1) {
			best = m
		}
	}
	return &best, nil
}

// parseMount reads a line of proc_pid_mountinfo(5), if it can hold the controller.
func parseMount(line string) (mount, bool) {
	before, after, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
	place, filesystem := strings.Split(before, " "), strings.Split(after, " ")
	if len(place) < 5 || len(filesystem) < 3 {
		return mount{}, false
	}
	v1 := filesystem[0] == "cgroup" && slices.Contains(strings.Split(filesystem[2], ","), "memory")
	return mount{dir: unescapeMount(place[4]), top: Group(unescapeMount(place[3])), v1: v1}, v1 || filesystem[0] == "cgroup2"
}

// path is the directory of g, which is within m.top.
func (m *mount) path(g Group) string {
	return filepath.Join(m.dir, strings.TrimPrefix(string(g), string(m.top)))
}
