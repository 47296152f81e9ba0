//go:build vm && linux

package vm

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestStandinCacheAloneParksNothing(t *testing.T) {
	g := capped(t, "MemoryMax=300M")
	idle := g.Claude(lab.Launch{})
	// The holes of a sparse file are cached too, but only on a disk: /tmp is memory.
	file := filepath.Join("/var/tmp", t.Name())
	g.WriteFile(file, "")
	g.check(os.Truncate(file, 220*mib))
	t.Cleanup(func() { g.check(os.Remove(file)) })
	pane := g.Shell(lab.Bash)
	pane.Run(lab.Quote("wc", "-l", file, file)) // the second reading makes it active
	pane.WaitFor("0 total")

	g.show("status")
	if scope := g.scope(Agents); scope.HeadroomBytes > 100*mib || scope.Level != "ok" {
		t.Fatalf("want a scope that is past its line and yet ok, got %+v", scope)
	}
	g.ParkNow().WantSkipped(idle, "active")
	g.Set("pressure.cache_guard", false)
	g.ParkNow().WantParked(idle)
}

func TestStandinCapIsSetChangedAndRemoved(t *testing.T) {
	const metrics = "127.0.0.1:17327"
	g := capped(t)
	g.Set("metrics.listen", metrics)
	first := g.Holding(100, lab.Launch{Root: true})
	second, third := g.Holding(100, lab.Launch{}), g.Holding(100, lab.Launch{})
	daemon := g.Daemon()
	g.WaitReady(first, second, third)

	// memory.high is the lower of the two, and leaves room for two sessions.
	g.Limit(Agents, "MemoryHigh=440M", "MemoryMax=1G")
	first.WaitParked()
	if scope := g.scope(Agents); scope.LimitBytes != 440*mib || scope.Level != "ok" {
		t.Errorf("after the first park, the scope is %+v", scope)
	}
	wantAlive(t, second, third)

	g.Limit(Agents, "MemoryMax=290M")
	second.WaitParked()

	watched := func() bool { return strings.Contains(g.fetch("http://"+metrics+"/metrics"), Agents) }
	g.Until("the metrics to show the cap", watched)
	g.Limit(Agents, "MemoryHigh=infinity", "MemoryMax=infinity")
	g.Until("the daemon to see that the cap has gone", func() bool { return !watched() })
	g.grow(400, 400)
	fmt.Println(daemon.Stop().WantCode(0).Stderr)
	wantAlive(t, third)

	// One has a new shell by now, and the other its old one.
	for _, a := range []*lab.Agent{first, second} {
		a.Resume()
		wantInSlice(t, a)
	}
}

func (g *Guest) fetch(url string) string {
	g.t.Helper()
	response, err := http.Get(url)
	g.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	g.check(err)
	return string(body)
}

func TestStandinOnlyTheShortScopeLosesSessions(t *testing.T) {
	const inner = "agents-inner.slice"
	g := capped(t, "MemoryMax=800M")
	g.Limit(inner, "MemoryMax=400M")
	outside := g.Holding(100, lab.Launch{})
	pane := g.Shell(lab.Bash)
	pane.Run("exec systemd-run --user --scope --slice=" + inner + " bash")
	pane.WaitFor("Running as unit")
	pane.WaitPrompt()
	inside := g.Holding(100, lab.Launch{In: pane})
	daemon := g.Daemon()
	g.WaitReady(outside, inside)

	g.Limit(inner, "MemoryMax=140M")
	inside.WaitParked()
	wantAlive(t, outside)

	g.grow(440, 200)
	outside.WaitParked()
	fmt.Println(daemon.Stop().WantCode(0).Stderr)
}

func TestStandinSwappedMemoryCountsAsTheSessions(t *testing.T) {
	g := capped(t, "MemoryMax=300M", "MemorySwapMax=infinity")
	idle := g.Holding(64, lab.Launch{})
	slice := g.cgroup(Agents)
	swapped := func() int64 { return g.Counter(slice+"/memory.swap.current", "") }
	g.Until("the session to be swapped out", func() bool {
		_ = os.WriteFile(slice+"/memory.reclaim", []byte("16M"), 0) // fails when it falls short
		return swapped() > 48*mib
	})
	if held := g.List().Of(idle).MemoryBytes; held < 64*mib {
		t.Errorf("the session is said to hold %d MiB", held/mib)
	}

	// Free swap is not headroom.
	daemon := g.Daemon()
	g.grow(200, 200)
	idle.WaitParked()
	if swapped() > 16*mib {
		t.Errorf("%d MiB are still in swap", swapped()/mib)
	}
	fmt.Println(daemon.Stop().WantCode(0).Stderr)
}

func TestStandinGateParksAndThenRefuses(t *testing.T) {
	g := capped(t, "MemoryMax=640M")
	draft, idle := g.Holding(300, lab.Launch{State: lab.Draft}), g.Holding(260, lab.Launch{})
	pane := g.Shell(lab.Bash)
	pane.Run("alias claude='reaper gate -- claude'")
	g.WaitReady(idle)

	pane.Run("claude")
	admitted := g.AgentIn(pane)
	idle.WaitParked()
	admitted.Become(lab.Idle)
	// The alias is no part of what is typed for a session that came through it.
	g.ParkNow("--only", admitted.ID).WantParked(admitted)

	g.Limit(Agents, "MemoryMax=350M")
	pane.Keys("C-c")
	pane.Run(`claude; echo "exit code $?"`)
	pane.WaitFor("exit code 69")
	fmt.Println(pane.History())
	wantText(t, pane.Screen(), "MiB used: close or park a session first")
	wantAlive(t, draft)
}

func TestStandinCapOfAContainer(t *testing.T) {
	// Like a container, it has its own view of the cgroups, and no systemd to move its panes.
	const enter = `mount -t tmpfs none /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && XDG_RUNTIME_DIR=/none exec "$@"`
	g := New(t, lab.WithServerUnder("systemd-run", "--user", "--scope", "-p", "MemoryMax=400M",
		"/usr/bin/unshare", "--map-current-user", "--keep-caps", "--cgroup", "--mount",
		"/bin/sh", "-c", strings.ReplaceAll(enter, "mount ", "/usr/bin/mount "), "sh"))
	g.wantParkedFromAPane(t, "(/)")
}

// The job boots again for this one, and makes the cgroup: on cgroup v1 a user cannot.
func TestStandinCapOfCgroupV1(t *testing.T) {
	g := New(t, lab.WithServerUnder("sh", "-c",
		`echo $$ >/sys/fs/cgroup/memory/agents/cgroup.procs && XDG_RUNTIME_DIR=/none exec "$@"`, "sh"))
	g.wantParkedFromAPane(t, "(/agents)")
}

// wantParkedFromAPane runs the daemon inside the tmux server's cap of 400 MiB.
// A build there fits only if it waits for a park, and its pane has no scope to freeze.
func (g *Guest) wantParkedFromAPane(t *testing.T, scope string) {
	t.Helper()
	idle := g.Holding(100, lab.Launch{})
	daemon := g.Shell(lab.Bash)
	daemon.Run("reaper run")
	daemon.WaitFor("watching")
	g.WaitReady(idle)
	g.fastBuild(300).WaitFor("status 0")
	idle.WaitParked()
	daemon.WaitFor("memory is ok again " + scope)
	wantText(t, daemon.Screen(), "paused hog")
	fmt.Println(daemon.Screen())
}

func TestStandinDoctorSeesPanesEscapeACap(t *testing.T) {
	g := New(t, lab.WithServerUnder("systemd-run", "--user", "--scope", "-p", "MemoryMax=400M"))
	g.Claude(lab.Launch{})
	wantText(t, g.show("doctor"), "1 session escaped the cap")
}
