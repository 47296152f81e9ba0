package proctree

import "slices"

// Table is the machine's processes at one moment. It never changes, so it is
// safe for concurrent use.
type Table struct {
	processes []Process
	index     map[int]int   // pid to position
	children  map[int][]int // pid to its children's positions
}

// Snapshot reads every user's processes. Zombies are left out.
func Snapshot() (*Table, error) {
	processes, err := readAll()
	if err != nil {
		return nil, err
	}
	return newTable(processes), nil
}

// NewTable returns a table of the given processes.
func NewTable(processes []Process) *Table {
	return newTable(slices.Clone(processes))
}

func newTable(processes []Process) *Table {
	t := &Table{processes: processes, index: make(map[int]int, len(processes)), children: map[int][]int{}}
	for at, p := range processes {
		t.index[p.PID] = at
		t.children[p.Parent] = append(t.children[p.Parent], at)
	}
	return t
}

// Get returns the process that had pid.
func (t *Table) Get(pid int) (Process, bool) {
	at, ok := t.index[pid]
	if !ok {
		return Process{}, false
	}
	return t.processes[at], true
}

// All returns every process, in a slice that the caller may change.
func (t *Table) All() []Process { return slices.Clone(t.processes) }

// Tree returns pid's process and its descendants, each after its parent, or nil
// if there is no such process.
func (t *Table) Tree(pid int) []Process {
	root, ok := t.Get(pid)
	if !ok {
		return nil
	}
	tree := []Process{root}
	for next := 0; next < len(tree); next++ {
		for _, at := range t.children[tree[next].PID] {
			// A snapshot is not atomic, so a reused pid can close a loop. With
			// one parent each, the only way into a loop is through the root.
			if child := t.processes[at]; child.PID != pid {
				tree = append(tree, child)
			}
		}
	}
	return tree
}

// Ancestors returns pid's parent, then its grandparent, and so on.
func (t *Table) Ancestors(pid int) []Process {
	var ancestors []Process
	seen := map[int]bool{pid: true}
	for p, ok := t.Get(pid); ok && !seen[p.Parent]; {
		if p, ok = t.Get(p.Parent); ok {
			seen[p.PID] = true
			ancestors = append(ancestors, p)
		}
	}
	return ancestors
}
