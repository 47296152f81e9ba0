//go:build vm && linux

package vm

import (
	"fmt"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// It prints its story, so that a reader can judge it as well.
func TestRealSessionIsParkedUnderACap(t *testing.T) {
	const capMiB = 800 // a park must also win back 2 % of it, and a new session holds as little as 35 MiB
	g := capped(t, fmt.Sprintf("MemoryMax=%dM", capMiB))
	start := func(name string, state lab.State) *lab.Agent {
		return g.Claude(lab.Launch{Name: name, Dir: g.Repo(name), State: state})
	}
	draft, quietest, recent := start("draft", lab.Draft), start("quietest", lab.Idle), start("recent", lab.Idle)

	daemon := g.Daemon()
	g.WaitReady(quietest, recent)
	g.show("list", "--idle", "1s")

	// The process grows until it is a little past the parking line, and no further than one session makes up for.
	slice := g.cgroup(Agents)
	current := func() int64 { return g.Counter(slice+"/memory.current", "") / mib }
	stat := func(name string) int64 { return g.Counter(slice+"/memory.stat", name+" ") / mib }
	growth := capMiB*5/8 - (stat("anon") + stat("kernel") - stat("slab_reclaimable")) + 4
	before := current()
	fmt.Printf("memory.current is %d of %d MiB; a process now grows by %d MiB\n", before, capMiB, growth)
	pane := g.Shell(lab.Bash)
	pane.Run(fmt.Sprintf("hog -size %d -rate 32 -hold 1h", growth))
	var peak int64
	g.Until("the quietest session to exit", func() bool {
		peak = max(peak, current())
		return !quietest.Alive()
	})
	daemon.WaitLog("memory is ok again")
	record := quietest.WaitRecord("parked")
	pane.WaitFor("full ")
	after := current()
	fmt.Printf("$ reaper run\n%s\nmemory.current rose to %d MiB and is now %d MiB; oom_kill is %d\n\n",
		daemon.Stop().WantCode(0).Stderr, peak, after, g.Counter(slice+"/memory.events", "oom_kill "))
	if record.Trigger != "pressure" || after > peak-20 {
		t.Errorf("parked by %q, and memory.current went from %d to %d MiB", record.Trigger, peak, after)
	}
	wantAlive(t, draft, recent)
	g.List().WantSkipped(draft, "draft")
	if text, _ := draft.Box(); text != lab.DraftText {
		t.Errorf("the draft is now %q", text)
	}
	g.show("status")
	fmt.Printf("The parked pane:\n%s\n\n", quietest.Screen())

	quietest.Resume()
	wantInSlice(t, quietest)
	fmt.Printf("After Enter and one more prompt, which reached the model with the earlier conversation:\n%s\n", quietest.Screen())
}
