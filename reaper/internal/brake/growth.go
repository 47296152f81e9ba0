package brake

import (
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/world"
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
	table  *proctree.Table
	at     time.Time
}

// measure takes a scan.
func (g *growth) measure(processes []world.Process, now time.Time) {
	before := g.trends
	if now.Sub(g.at) >= baselineLasts {
		before = nil
	}
	g.trends, g.at = make(map[proctree.ID]trend, len(processes)), now
	plain := make([]proctree.Process, len(processes))
	for i, p := range processes {
		last, seen := before[p.ID]
		// A build's workers are often too short-lived to be seen twice.
		if !seen && now.Sub(p.Started) >= settled {
			last.memory = p.Memory
		}
		g.trends[p.ID], plain[i] = last.next(p.Memory, now), p.Process
	}
	g.table = proctree.NewTable(plain)
}

// carry keeps processes that are paused from seeming to have settled.
func (g *growth) carry(held map[proctree.ID]Method, now time.Time) {
	for id := range held {
		if t, known := g.trends[id]; known {
			t.grewAt = now
			g.trends[id] = t
		}
	}
}

// jobs returns those that were growing at the last scan, in the panes that allows lets through.
func (g *growth) jobs(machine world.Growers, allows func(root proctree.Process) (Pane, bool)) (jobs []job) {
	if g.table == nil {
		return nil
	}
	all := g.table.All()
	for _, root := range all {
		if root.PID != root.Session {
			continue
		}
		if pane, allowed := allows(root); allowed {
			jobs = append(jobs, g.jobsIn(machine, pane, membersOf(g.table, all, root.PID))...)
		}
	}
	return jobs
}

// membersOf returns a pane's processes, each after its parent.
func membersOf(table *proctree.Table, all []proctree.Process, root int) []proctree.Process {
	members := table.Tree(root)
	// A process whose parent has gone is still in its pane's session.
	for _, p := range all {
		if p.Session == root && p.PID != root {
			if parent, _ := table.Get(p.Parent); parent.Session != root {
				members = append(members, table.Tree(p.PID)...)
			}
		}
	}
	return members
}

// jobsIn gathers a pane's growing processes into jobs. A job begins at the first
// process of a process group, or just below an agent that shares its group.
func (g *growth) jobsIn(machine world.Growers, pane Pane, members []proctree.Process) []job {
	if g.gain(members) < leastGain {
		return nil // as for nearly every pane, and roles are costly to tell
	}
	var jobs []job
	var besideAgent bool
	jobOf, essential := map[int]int{}, map[int]bool{}
	for _, p := range members {
		role := machine.Role(p)
		besideAgent = besideAgent || role == world.Agent
		if essential[p.PID] = role == world.Essential || essential[p.Parent]; essential[p.PID] || role == world.Agent {
			continue
		}
		at, inJob := jobOf[p.Parent]
		if parent, _ := g.table.Get(p.Parent); !inJob || parent.Group != p.Group {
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
