package vm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// Agents is the slice in which docs/memory.md puts them.
const Agents = "agents.slice"

// InSlice starts a tmux server as docs/memory.md does.
var InSlice = lab.WithServerUnder("systemd-run", "--user", "--scope", "--slice="+Agents)

// Guest is a lab that can reach the user's systemd.
type Guest struct {
	*lab.Lab
	t lab.T
}

// New sets up a lab in which reaper reads the kernel's figures and keeps its
// default lines. Only its times are changed: a second idle is enough, and the CPU
// that emulation burns is not held against a session.
func New(t lab.T, options ...lab.Option) *Guest {
	t.Helper()
	g := &Guest{lab.New(t, append(options, lab.WithEnv("XDG_RUNTIME_DIR="+os.Getenv("XDG_RUNTIME_DIR")))...), t}
	for _, name := range []string{"systemctl", "systemd-run", "journalctl", "loginctl", "hog"} {
		path, err := exec.LookPath(name)
		g.check(err)
		g.check(os.Symlink(path, filepath.Join(g.Bin, name)))
	}
	g.Set("pressure.source", "auto")
	g.Set("pressure.idle", "1s")
	g.Set("pressure.host_idle", "1s")
	g.Set("survey.cpu_quiet", "60s")
	return g
}

// Systemctl runs systemctl --user, which must succeed, and returns its output.
func (g *Guest) Systemctl(args ...string) string {
	g.t.Helper()
	return strings.TrimSpace(g.Run("systemctl", append([]string{"--user"}, args...)...).WantCode(0).Stdout)
}

// Limit sets properties of a slice, such as MemoryMax=1G, for as long as the lab lasts.
func (g *Guest) Limit(slice string, properties ...string) {
	g.t.Helper()
	g.Systemctl(slices.Concat([]string{"set-property", slice}, properties)...)
	g.t.Cleanup(func() { g.Systemctl("revert", slice) })
}

// Holding starts a stand-in session that holds so much memory.
func (g *Guest) Holding(mib int, launch lab.Launch) *lab.Agent {
	g.t.Helper()
	launch.Env = append(launch.Env, fmt.Sprint("STANDIN_HOLD_MIB=", mib))
	return g.Claude(launch)
}

// WaitReady waits until nothing but the want of a shortage keeps the agents from being parked.
func (g *Guest) WaitReady(agents ...*lab.Agent) {
	g.t.Helper()
	g.Until("the sessions to be idle for a second", func() bool {
		list := g.List("--idle", "1s")
		return !slices.ContainsFunc(agents, func(a *lab.Agent) bool { return list.Of(a).Action != "park" })
	})
}

// Counter reads the number that follows prefix in one of the kernel's files.
func (g *Guest) Counter(path, prefix string) int64 {
	g.t.Helper()
	text, err := os.ReadFile(path)
	g.check(err)
	_, rest, found := strings.Cut(string(text), prefix)
	if !found {
		g.t.Fatalf("%s has no %q", path, prefix)
	}
	number, _, _ := strings.Cut(rest, "\n")
	n, err := strconv.ParseInt(number, 10, 64)
	g.check(err)
	return n
}

func (g *Guest) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatalf("%v", err)
	}
}
