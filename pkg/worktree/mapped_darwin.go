package worktree

import (
	"context"
	"strconv"
	"strings"
)

// mappedFiles returns, by pid, the files that processes have mapped, which lsof
// calls "txt". A library stays in use after its file is closed.
func mappedFiles(ctx context.Context) (map[int][]string, error) {
	// In the C locale, lsof would escape whatever is not ASCII.
	out, err := run(ctx, "/", []string{"LC_ALL=en_US.UTF-8"}, "/usr/sbin/lsof", "-w", "-n", "-P", "-d", "txt", "-F", "pn")
	mapped := map[int][]string{}
	var pid int
	for line := range strings.SplitSeq(out, "\n") {
		if number, found := strings.CutPrefix(line, "p"); found {
			pid, _ = strconv.Atoi(number)
		} else if path, found := strings.CutPrefix(line, "n"); found {
			mapped[pid] = append(mapped[pid], path)
		}
	}
	return mapped, err
}
