package brake

import (
	"errors"

	"github.com/reaper/reaper/pkg/proctree"
)

func (*local) Memory(id proctree.ID) (int64, error) {
	usage, err := id.Usage()
	return usage.Memory, err
}

func (*local) SetOOMScore(proctree.ID, int) (int, error) { return 0, errors.ErrUnsupported }
