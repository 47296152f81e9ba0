package pause

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// ReadSigns returns the signs of a process.
func ReadSigns(pid int) (Signs, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return Signs{}, err
	}
	field := func(name string) string {
		_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
	signs := Signs{Traced: field("TracerPid") != "0"}
	for _, name := range []string{"SigIgn", "SigCgt"} {
		mask := field(name)
		low, err := strconv.ParseUint(mask[max(len(mask)-8, 0):], 16, 32)
		if err != nil {
			return Signs{}, fmt.Errorf("%s of process %d: %w", name, pid, err)
		}
		signs.JobControl = signs.JobControl || low&(1<<(syscall.SIGTSTP-1)) != 0
	}
	return signs, nil
}
