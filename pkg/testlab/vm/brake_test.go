//go:build vm && linux

package vm

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// fastBuild types a build that fills memory as fast as it can, and whose status is then printed.
func (g *Guest) fastBuild(sizeMiB int) *lab.Pane {
	g.t.Helper()
	pane := g.Shell(lab.Bash)
	pane.Run(fmt.Sprintf(`hog -size %d -rate 1e9; echo "status $?"`, sizeMiB))
	return pane
}

func (g *Guest) frozen(pane *lab.Pane) func() bool {
	g.t.Helper()
	group, err := os.ReadFile("/proc/" + pane.Format("#{pane_pid}") + "/cgroup")
	g.check(err)
	events := "/sys/fs/cgroup" + strings.TrimSpace(strings.TrimPrefix(string(group), "0::")) + "/cgroup.events"
	return func() bool { return g.Counter(events, "frozen ") == 1 }
}

func TestStandinServiceThawsAPaneAndKeepsIt(t *testing.T) {
	g := New(t, InSlice)
	g.Limit(Agents, "MemoryMax=600M", "MemorySwapMax=0")
	slow := g.Holding(100, lab.Launch{Env: []string{"STANDIN_EXIT_DELAY=1h"}})
	wantText(t, g.show("service", "install"), "OOMPolicy=continue")
	t.Cleanup(func() { g.Reaper("service", "uninstall").WantCode(0) })
	g.WaitReady(slow)

	build := g.fastBuild(1000)
	frozen := g.frozen(build)
	g.Until("the pane to be frozen", frozen)
	g.Systemctl("kill", "--signal=KILL", "reaper") // and its guard
	g.Until("the pane to thaw", func() bool { return !frozen() })
	if restarts := g.Systemctl("show", "-P", "NRestarts", "reaper"); restarts != "0" {
		t.Error("the pane stayed frozen until the next daemon")
	}

	// The kernel kills the build's worker, and systemd spares the rest.
	build.WaitFor("status 1")
	wantText(t, g.show("doctor"), "by freezer: "+build.Format("#{session_name}:"))
	if !build.Exists() {
		t.Error("the pane went with the build")
	}
}
