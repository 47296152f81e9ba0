//go:build vm && linux

package vm

import (
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

const mib = 1 << 20

func TestMain(m *testing.M) {
	if err := lab.AcceptGuest(); err != nil {
		log.Fatal(err)
	}
	lab.Main(m)
}

// capped is a lab whose tmux server is in a slice with these limits. Nothing in it may be killed.
func capped(t *testing.T, limits ...string) *Guest {
	t.Helper()
	g := New(t, InSlice)
	g.Limit(Agents, append([]string{"MemorySwapMax=0"}, limits...)...)
	before := g.oomKills()
	t.Cleanup(func() {
		if kills := g.oomKills() - before; kills != 0 {
			t.Errorf("the kernel killed %d processes", kills)
		}
	})
	return g
}

func (g *Guest) oomKills() int64 { return g.Counter("/proc/vmstat", "oom_kill ") }

// cgroup returns the folder of a slice.
func (g *Guest) cgroup(slice string) string {
	return "/sys/fs/cgroup" + g.Systemctl("show", "-P", "ControlGroup", slice)
}

// grow fills memory in a new pane, keeps it, and returns once it is full.
func (g *Guest) grow(sizeMiB, rate int) {
	g.t.Helper()
	pane := g.Shell(lab.Bash)
	pane.Run(fmt.Sprintf("hog -size %d -rate %d -hold 1h", sizeMiB, rate))
	pane.WaitFor("full ")
}

// scope returns the scope whose name ends so, or the zero value.
func (g *Guest) scope(suffix string) lab.Scope {
	g.t.Helper()
	for _, scope := range g.Status().Scopes {
		if strings.HasSuffix(scope.Name, suffix) {
			return scope
		}
	}
	return lab.Scope{}
}

func wantInSlice(t *testing.T, a *lab.Agent) {
	t.Helper()
	groups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", a.PID))
	if err != nil || !strings.Contains(string(groups), "/"+Agents+"/") {
		t.Errorf("the session is in %q (%v), outside %s", groups, err, Agents)
	}
}

func wantAlive(t *testing.T, agents ...*lab.Agent) {
	t.Helper()
	for _, a := range agents {
		if !a.Alive() {
			t.Fatalf("the session in pane %s has ended:\n%s", a.ID, a.Screen())
		}
	}
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("there is no %q in:\n%s", want, got)
		}
	}
}

// show runs reaper, which must succeed, and prints what a user would see.
func (g *Guest) show(args ...string) string {
	g.t.Helper()
	result := g.Reaper(args...).WantCode(0)
	fmt.Printf("$ reaper %s\n%s%s\n", lab.Quote(args...), result.Stdout, result.Stderr)
	return result.Stdout
}
