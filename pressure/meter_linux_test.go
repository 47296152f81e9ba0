package pressure

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	cgroupsOnly = Settings{Source: SourceCgroup, CacheGuard: true}
	pane        = []Group{"/user/agents/pane"}
)

func TestSources(t *testing.T) {
	const cgroup, host, budget = "/user 100/800 ok", "host 870400/1024000 low", "budget 70/60 low"
	for source, want := range map[Source][]string{
		SourceAuto: {cgroup, host, budget}, SourceCgroup: {cgroup, budget}, SourceHost: {host, budget}, SourceOff: {budget},
	} {
		m := newMachine(t, unified, Settings{Source: source, Budget: 60})
		m.v2("/user", "800", 100)
		m.expect(pane, want...)
	}
}

func TestNestedCapsAreEachReadOnce(t *testing.T) {
	m := newMachine(t, unified, cgroupsOnly)
	m.v2("/user", "8000", 900)
	m.v2("/user/agents", "800", 600)
	m.v2("/user/agents/pane", "max", 300)
	m.v2("/user/agents/other", "max", 300)
	m.v2("/user/no-agents", "10", 10)
	m.expect([]Group{"/user/agents/pane", "/user/agents/other", "/user/agents/pane", ""}, "/user 900/8000 ok", "/user/agents 600/800 low")
}

func TestCapsChangeWhileRunning(t *testing.T) {
	m := newMachine(t, unified, cgroupsOnly)
	m.v2("/user/agents", "max", 600)
	m.expect(pane)

	m.v2("/user/agents", "8000", 600)
	m.expect(pane) // remembered as uncapped
	m.now = m.now.Add(uncappedFor)
	m.expect(pane, "/user/agents 600/8000 ok")

	m.write("cgroup/user/agents", files{"memory.high": "500", "memory.swap.max": "max", "memory.swap.current": "900"})
	m.expect(pane, "/user/agents 600/500 critical")

	m.v2("/user/agents", "max", 600)
	m.expect(pane)
}

func TestAVanishedCgroupLeavesItsAncestors(t *testing.T) {
	m := newMachine(t, unified, cgroupsOnly)
	m.v2("/user", "800", 100)
	m.v2("/user/agents/pane", "400", 100)
	m.expect(pane, "/user 100/800 ok", "/user/agents/pane 100/400 ok")
	m.remove("cgroup/user/agents")
	m.expect(pane, "/user 100/800 ok")
}

func TestCacheParksNothingUntilItStalls(t *testing.T) {
	m := newMachine(t, unified, cgroupsOnly)
	m.v2("/user", "800", 740)
	m.write("cgroup/user", files{"memory.stat": "inactive_file 50\nactive_file 200\nslab_reclaimable 50\nshmem 400"})
	m.expect(pane, "/user 740/800 ok")
	m.write("cgroup/user", files{"memory.pressure": "some avg10=12.50 avg60=0.00 avg300=0.00 total=1"})
	m.expect(pane, "/user 740/800 critical")
}

func TestUseIsNeverNegative(t *testing.T) {
	for _, current := range []string{"0", "49"} {
		m := newMachine(t, unified, cgroupsOnly)
		m.v2("/user", "800", 0)
		m.write("cgroup/user", files{"memory.current": current})
		m.expect(pane, "/user 0/800 ok")
	}
}

func TestAFailedReadingIsAnErrorAndSparesTheRest(t *testing.T) {
	for file, text := range map[string]string{"memory.current": "", "memory.stat": "", "memory.max": "lots", "memory.high": "-1"} {
		m := newMachine(t, unified, cgroupsOnly)
		m.v2("/user", "8000", 100)
		m.v2("/user/agents", "800", 100)
		m.write("cgroup/user/agents", files{file: text})
		if text == "" {
			m.remove("cgroup/user/agents/" + file)
		}
		scopes, err := m.Read(pane, 0)
		if got := summarize(scopes); err == nil || !strings.Contains(err.Error(), file) || !slices.Equal(got, []string{"/user 100/8000 ok"}) {
			t.Errorf("with a bad %s: %v, %v", file, got, err)
		}
	}

	m := newMachine(t, unified, Settings{Source: SourceAuto, Budget: 100})
	m.remove("proc/meminfo")
	if scopes, err := m.Read(nil, 1); err == nil || !slices.Equal(summarize(scopes), []string{"budget 1/100 ok"}) {
		t.Errorf("with no meminfo: %v, %v", scopes, err)
	}
}

func TestCgroupNamespace(t *testing.T) {
	m := newMachine(t, unified, cgroupsOnly)
	m.v2("", "800", 600)
	m.expect([]Group{"/"}, "/ 600/800 low")
	m.expect([]Group{"/../../outsider", ""})
}

func TestNoCgroupFileSystem(t *testing.T) {
	newMachine(t, "22 1 8:1 / / rw - ext4 /dev/sda1 rw", cgroupsOnly).expect(pane)
}

const noLimitV1 = "9223372036854771712"

func TestV1(t *testing.T) {
	m := newMachine(t, hybrid, cgroupsOnly)
	m.v1("", noLimitV1, noLimitV1, 5000)
	m.v1("/user", "800", "800", 520)
	m.v1("/user/agents", noLimitV1, "800", 100)
	m.expect(pane, "/user 520/800 ok") // by its cache
	m.v1("/user", "800", "800", 521)
	m.expect(pane, "/user 521/800 low")
}

func TestV1ContainerUnderACapThatItCannotSee(t *testing.T) {
	m := newMachine(t, "31 24 0:27 /pod/box ROOT/cgroup ro - cgroup cgroup rw,memory", cgroupsOnly)
	m.v1("", noLimitV1, "800", 600)
	m.v1("/inner", "400", "400", 10)
	m.expect([]Group{"/pod/box/inner", "/elsewhere"}, "/pod/box 600/800 low", "/pod/box/inner 10/400 ok")
}

func TestGroupOf(t *testing.T) {
	m := newMachine(t, unified, cgroupsOnly)
	m.write("proc", files{"1/cgroup": "0::/user/a:b", "2/cgroup": "5:cpu:/x\n4:memory:/box\n0::/y"})
	for pid, want := range map[int]Group{1: "/user/a:b", 2: "/box", 3: ""} {
		if got := groupOf(m.kernel.proc, pid); got != want {
			t.Errorf("process %d is in %q, want %q", pid, got, want)
		}
	}
}

func TestOOMKillsCountFromTheFirstCall(t *testing.T) {
	m := newMachine(t, unified, cgroupsOnly)
	m.write("proc", files{"vmstat": "pgfault 1"})
	if _, err := m.OOMKills(); err == nil {
		t.Error("a missing count is no error")
	}
	for want := range uint64(3) {
		m.write("proc", files{"vmstat": fmt.Sprintf("pgfault 1\noom_kill %d\nnuma_hit 2", 37+want)})
		if got, err := m.OOMKills(); got != want || err != nil {
			t.Errorf("got %d, %v, want %d", got, err, want)
		}
	}
}

func TestThisMachineFromSeveralGoroutines(t *testing.T) {
	meter := NewMeter(Settings{Source: SourceAuto})
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			scopes, err := meter.Read([]Group{GroupOf(os.Getpid())}, 0)
			if err != nil || len(scopes) == 0 || scopes[len(scopes)-1].Used <= 0 {
				t.Errorf("got %+v, %v", scopes, err)
			}
		})
	}
	readers.Wait()
}

// BenchmarkRead polls a capped slice of 50 panes and the host, at the fastest pace.
func BenchmarkRead(b *testing.B) {
	m := newMachine(b, unified, Settings{Source: SourceAuto})
	m.v2("/user/agents", "800", 100)
	groups := make([]Group, 50)
	for i := range groups {
		groups[i] = Group(fmt.Sprint("/user/agents/pane", i))
		m.v2(string(groups[i]), "max", 1)
	}
	b.ReportAllocs()
	for b.Loop() {
		m.now = m.now.Add(fastestPoll)
		_, err := m.Read(groups, 0)
		m.check(err)
	}
}
