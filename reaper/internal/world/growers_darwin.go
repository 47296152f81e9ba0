package world

import (
	"errors"

	"github.com/reaper/reaper/pkg/proctree"
)

// census is empty here: one call gives the whole table.
type census struct{}

func (*census) Processes(servers []int) (inside []Process, err error) {
	table, err := proctree.Snapshot()
	if err != nil {
		return nil, err
	}
	for _, server := range servers {
		for _, p := range table.Tree(server) {
			if usage, err := p.Usage(); err == nil {
				inside = append(inside, Process{p, usage.Memory})
			}
		}
	}
	return inside, nil
}

func readsTerminal(proctree.Process) bool { return true }

func (*growers) SetOOMScore(proctree.ID, int) (int, error) { return 0, errors.ErrUnsupported }
