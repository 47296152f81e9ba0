package brake

import (
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
)

const (
	// step is the least change in a process's memory that counts.
	step = 1 << 20
	// leastGain is what a job must have gained to be a grower.
	leastGain = 8 << 20
	// baselineLasts is how long one scan can be compared with the next.
	baselineLasts = 20 * time.Second
	// settled is how long a process must not have grown for its gain to be forgotten.
	settled = 3 * time.Second
)

// job is a command in a pane, with all that it runs.
type job struct {
	pane  Pane
	group pressure.Group
	// processes has the command first, and each of the rest after its parent.
	processes []proctree.Process
	// growers are those of them that have gained.
	growers     []grower
	besideAgent bool
}

type grower struct {
	proctree.ID
	trend
}

func (j job) describe(method Method) Job {
	return Job{Pane: j.pane, Name: j.processes[0].Name, Memory: j.memory(), Method: method, BesideAgent: j.besideAgent}
}

func (j job) memory() (bytes int64) {
	for _, p := range j.growers {
		bytes += p.memory
	}
	return bytes
}

func (j job) gain() (bytes int64) {
	for _, p := range j.growers {
		bytes += p.gain
	}
	return bytes
}

// trend is how one process's memory has moved.
type trend struct {
	memory, gain int64
	// rises counts the scans that found it larger, of which the last was at grewAt.
	rises  int
	grewAt time.Time
}

func (t trend) next(memory int64, now time.Time) trend {
	switch change := memory - t.memory; {
	case change >= step:
		return trend{memory, t.gain + change, t.rises + 1, now}
	case now.Sub(t.grewAt) >= settled:
		return trend{memory: min(memory, t.memory)}
	case change < 0:
		t.memory, t.gain = memory, max(t.gain+change, 0)
	}
	return t
}

// growth compares the panes' processes from one scan to the next.
type growth struct {
	trends map[proctree.ID]trend
	at     time.Time
}

// scan returns the jobs that are growing.
func (g *growth) scan(machine Machine, table *proctree.Table, panes []Pane, now time.Time) (jobs []job) {
	before := g.trends
	if now.Sub(g.at) >= baselineLasts {
		before = nil
	}
	g.trends, g.at = make(map[proctree.ID]trend, len(before)), now
	members := membersOf(table, panes)
	for _, pane := range panes {
		for _, p := range members[pane.Root] {
			memory, err := machine.Memory(p.ID)
			if err != nil {
				continue // it has gone
			}
			last, seen := before[p.ID]
			// A build's workers are often too short-lived to be seen twice.
			if !seen && now.Sub(p.Started) >= settled {
				last.memory = memory
			}
			g.trends[p.ID] = last.next(memory, now)
		}
		jobs = append(jobs, g.jobsIn(machine, table, pane, members[pane.Root])...)
	}
	return jobs
}

// membersOf returns each pane's processes, by its root, and each after its parent.
func membersOf(table *proctree.Table, panes []Pane) map[int][]proctree.Process {
	members := make(map[int][]proctree.Process, len(panes))
	for _, pane := range panes {
		// The listing may be old, and the pid another's.
		if root, alive := table.Get(pane.Root); alive && root.Parent == pane.Server.PID {
			members[pane.Root] = table.Tree(pane.Root)
		}
	}
	// A process whose parent has gone is still in its pane's session.
	for _, p := range table.All() {
		if parent, _ := table.Get(p.Parent); members[p.Session] != nil && p.PID != p.Session && parent.Session != p.Session {
			members[p.Session] = append(members[p.Session], table.Tree(p.PID)...)
		}
	}
	return members
}

// jobsIn gathers a pane's growing processes into jobs. A job begins at the first
// process of a process group, or just below an agent that shares its group.
func (g *growth) jobsIn(machine Machine, table *proctree.Table, pane Pane, members []proctree.Process) []job {
	if g.gain(members) < leastGain {
		return nil // as for nearly every pane, and roles are costly to tell
	}
	var jobs []job
	var besideAgent bool
	jobOf, essential := map[int]int{}, map[int]bool{}
	for _, p := range members {
		role := machine.Role(p)
		besideAgent = besideAgent || role == Agent
		if essential[p.PID] = role == Essential || essential[p.Parent]; essential[p.PID] || role == Agent {
			continue
		}
		at, inJob := jobOf[p.Parent]
		if parent, _ := table.Get(p.Parent); !inJob || parent.Group != p.Group {
			at, jobs = len(jobs), append(jobs, job{pane: pane})
		}
		jobOf[p.PID], jobs[at].processes = at, append(jobs[at].processes, p)
		if t := g.trends[p.ID]; t.gain > 0 {
			jobs[at].growers = append(jobs[at].growers, grower{p.ID, t})
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return j.gain() < leastGain })
	for i, j := range jobs {
		jobs[i].group, jobs[i].besideAgent = machine.Group(j.growers[0].PID), besideAgent
	}
	return jobs
}

func (g *growth) gain(processes []proctree.Process) (bytes int64) {
	for _, p := range processes {
		bytes += g.trends[p.ID].gain
	}
	return bytes
}
