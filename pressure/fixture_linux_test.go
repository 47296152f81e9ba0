package pressure

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type files map[string]string

// machine is a /proc and a cgroup tree in a temporary folder, and a meter on them.
type machine struct {
	*Meter
	tb   testing.TB
	root string
	now  time.Time
}

// Lines of mountinfo, with ROOT for the machine's folder.
const (
	unified = "30 24 0:26 / ROOT/cgroup rw shared:9 - cgroup2 cgroup2 rw\n"
	hybrid  = "29 24 0:25 / ROOT/unified rw - cgroup2 cgroup2 rw\n" +
		"30 24 0:26 / ROOT/cpu rw - cgroup cgroup rw,cpu\n" +
		"31 24 0:27 / ROOT/cgroup rw - cgroup cgroup rw,memory\n"
)

func newMachine(tb testing.TB, mountinfo string, settings Settings) *machine {
	tb.Helper()
	m := &machine{Meter: NewMeter(settings), tb: tb, root: filepath.Join(tb.TempDir(), "a b"), now: time.Unix(1e9, 0)}
	m.kernel = &kernel{proc: filepath.Join(m.root, "proc"), now: func() time.Time { return m.now }}
	m.write("proc", files{
		"self/mountinfo": strings.ReplaceAll(mountinfo, "ROOT", strings.ReplaceAll(m.root, " ", `\040`)),
		"meminfo":        "MemTotal: 1000 kB\nMemFree: 10 kB\nMemAvailable: 150 kB\nSwapTotal: 9000 kB\nSwapFree: 9000 kB",
	})
	return m
}

func (m *machine) write(dir string, contents files) {
	for name, text := range contents {
		path := filepath.Join(m.root, dir, name)
		m.check(os.MkdirAll(filepath.Dir(path), 0o700))
		m.check(os.WriteFile(path, []byte(strings.TrimSuffix(text, "\n")+"\n"), 0o600))
	}
}

func (m *machine) remove(path string) { m.check(os.RemoveAll(filepath.Join(m.root, path))) }

func (m *machine) check(err error) {
	if err != nil {
		m.tb.Fatal(err)
	}
}

// v2 writes a cgroup that uses the given bytes, and 50 more of inactive cache.
func (m *machine) v2(group, limit string, used int) {
	m.write("cgroup"+group, files{
		"memory.max": limit, "memory.high": "max",
		"memory.current": fmt.Sprint(used + 50), "memory.stat": "anon 1\ninactive_file 50",
	})
}

// v1 does the same for cgroup v1, where 20 of the used bytes are active cache.
func (m *machine) v1(group, limit, inherited string, used int) {
	m.write("cgroup"+group, files{
		"memory.limit_in_bytes": limit, "memory.usage_in_bytes": fmt.Sprint(used + 50),
		"memory.stat":               "inactive_file 1\ntotal_inactive_file 50\ntotal_active_file 20\nhierarchical_memory_limit " + inherited,
		"memory.max_usage_in_bytes": "0", "memory.failcnt": "0", "memory.oom_control": "oom_kill 0",
	})
}

func summarize(scopes []Scope) []string {
	var lines []string
	for _, s := range scopes {
		lines = append(lines, fmt.Sprintf("%s %d/%d %v", s.Name, s.Used, s.Limit, s.Level))
	}
	return lines
}

// expect reads groups, with 70 bytes held by agents, and wants no error.
func (m *machine) expect(groups []Group, want ...string) {
	m.tb.Helper()
	scopes, err := m.Read(groups, 70)
	if diff := cmp.Diff(want, summarize(scopes)); diff != "" || err != nil {
		m.tb.Errorf("error %v, -want +got:\n%s", err, diff)
	}
}
