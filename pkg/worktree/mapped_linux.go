package worktree

import (
	"context"
	"os"
	"strconv"
	"strings"
)

// mappedFiles returns, by pid, the files that processes have mapped. A library
// stays in use after its file is closed.
func mappedFiles(context.Context) (map[int][]string, error) {
	entries, err := os.ReadDir("/proc")
	mapped := map[int][]string{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		maps, _ := os.ReadFile("/proc/" + entry.Name() + "/maps") // it may have gone, or be another user's
		for line := range strings.Lines(string(maps)) {
			if _, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); found {
				mapped[pid] = append(mapped[pid], "/"+strings.ReplaceAll(path, `\012`, "\n"))
			}
		}
	}
	return mapped, err
}
