package pause

import (
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/containerd/cgroups/v3"
	"golang.org/x/sys/unix"
)

// PaneScope returns the folder of the cgroup that tmux made for the pane that pid
// is in, and the processes in it. It returns "" unless Freeze would pause those and no others.
func PaneScope(pid int) (dir string, members []int) {
	_, group, err := cgroups.ParseCgroupFileUnified("/proc/" + strconv.Itoa(pid) + "/cgroup")
	if own, _ := path.Match("tmux-spawn-*.scope", path.Base(group)); err != nil || !own {
		return "", nil
	}
	// Where systemd mounts the unified tree, alone or beside cgroup v1.
	for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		dir = filepath.Join(mount, group)
		if members, ok := freezable(dir); ok {
			return dir, members
		}
	}
	return "", nil
}

func freezable(dir string) (members []int, ok bool) {
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name)) // nothing read passes no test
		return string(text)
	}
	// One that somebody else froze is not ours to thaw.
	if read(freezeFile) != "0\n" || unix.Access(filepath.Join(dir, freezeFile), unix.W_OK) != nil ||
		!strings.HasPrefix(read("cgroup.stat"), "nr_descendants 0\n") {
		return nil, false
	}
	for word := range strings.FieldsSeq(read("cgroup.procs")) {
		pid, err := strconv.Atoi(word)
		if err != nil {
			return nil, false
		}
		members = append(members, pid)
	}
	return members, len(members) > 0
}
