package brake

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/reaper/reaper/pkg/proctree"
)

// Memory counts shared mappings too, unlike a session's usage: a build can fill memory with those.
func (*local) Memory(id proctree.ID) (bytes int64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", id.PID))
	for line := range strings.Lines(string(status)) {
		if name, size, _ := strings.Cut(line, ":"); name == "RssAnon" || name == "RssShmem" || name == "VmSwap" {
			kibibytes, err := strconv.ParseInt(strings.Trim(size, "\t kB\n"), 10, 64)
			if err != nil {
				return 0, fmt.Errorf("%s of process %d: %w", name, id.PID, err)
			}
			bytes += kibibytes << 10
		}
	}
	return bytes, err
}

func (*local) SetOOMScore(id proctree.ID, adjustment int) (former int, err error) {
	// An open file stays with its process, so the check that follows holds for the write.
	file, err := os.OpenFile(fmt.Sprintf("/proc/%d/oom_score_adj", id.PID), os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if !id.Alive() {
		return 0, proctree.ErrGone
	}
	if _, err := fmt.Fscan(file, &former); err != nil {
		return 0, err
	}
	_, err = file.WriteString(strconv.Itoa(adjustment))
	return former, err
}
