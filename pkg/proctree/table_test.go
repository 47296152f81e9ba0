package proctree

import (
	"slices"
	"testing"
)

func pids(processes []Process) []int {
	var pids []int
	for _, p := range processes {
		pids = append(pids, p.PID)
	}
	return pids
}

func TestTreeAndAncestors(t *testing.T) {
	var processes []Process
	// 5 is numbered before its parent; 70 and 71 form a loop, and 80 is its own parent.
	for _, p := range [][2]int{{1, 0}, {5, 20}, {10, 1}, {20, 10}, {21, 10}, {30, 1}, {70, 71}, {71, 70}, {72, 71}, {80, 80}} {
		processes = append(processes, Process{ID: ID{PID: p[0]}, Parent: p[1]})
	}
	table := NewTable(processes)
	clear(processes)
	clear(table.All())
	for _, tt := range []struct {
		pid             int
		tree, ancestors []int
	}{
		{10, []int{10, 20, 21, 5}, []int{1}},
		{5, []int{5}, []int{20, 10, 1}},
		{70, []int{70, 71, 72}, []int{71}},
		{72, []int{72}, []int{71, 70}},
		{80, []int{80}, nil},
		{0, nil, nil},
	} {
		if got := pids(table.Tree(tt.pid)); !slices.Equal(got, tt.tree) {
			t.Errorf("Tree(%d) = %v, want %v", tt.pid, got, tt.tree)
		}
		if got := pids(table.Ancestors(tt.pid)); !slices.Equal(got, tt.ancestors) {
			t.Errorf("Ancestors(%d) = %v, want %v", tt.pid, got, tt.ancestors)
		}
	}
}
