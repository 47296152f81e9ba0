package pause

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/pkg/proctree"
)

// CanTrace reports whether Yama lets this user trace a process that is not its
// child. Asking first keeps refusals out of the kernel's log.
func CanTrace() bool {
	text, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // without Yama there is no such file
	switch strings.TrimSpace(string(text)) {
	case "", "0":
		return true
	case "1", "2":
		return os.Geteuid() == 0
	}
	return false
}

// trace stops each thread of a process. It never waits for one: a signal that
// arrives meanwhile then stays with its thread, and is delivered when the tracer exits.
func trace(id proctree.ID) error {
	seized := map[string]bool{}
	for known := -1; known < len(seized); { // a thread may start another before it stops
		known = len(seized)
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", id.PID))
		if err != nil || !id.Alive() {
			return proctree.ErrGone
		}
		for _, thread := range threads {
			if seized[thread.Name()] {
				continue
			}
			tid, err := strconv.Atoi(thread.Name())
			if err == nil {
				err = unix.PtraceSeize(tid)
			}
			// A thread that is on its way out refuses.
			if err == nil {
				seized[thread.Name()] = true
				_ = unix.PtraceInterrupt(tid)
			}
		}
	}
	if len(seized) == 0 {
		return errors.New("no thread could be traced")
	}
	return nil
}
