package opencode

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

var defaultDatabase = regexp.MustCompile(`^opencode(?:-[\w.-]+)?\.db$`)

// checkSaved objects if the conversation may not outlive p. opencode shows a
// message only once it is stored, so a failed write hides nothing. But it goes on
// writing to a database that has been deleted, or that it could not open again.
func checkSaved(p proctree.Detail, r report, skips *agent.Skips) {
	if r.Unsaved && len(r.Busy) == 0 {
		skips.Add(agent.Unsaved, "its database does not hold the newest message on screen")
	}
	paths, err := p.OpenFiles()
	if err != nil && !errors.Is(err, proctree.ErrGone) {
		skips.Add(agent.Unreadable, "its open files cannot be listed: %v", err)
	}
	for _, path := range paths {
		// Linux adds " (deleted)" to the path of an open file that has been removed.
		database := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), " (deleted)"), "-wal")
		if !defaultDatabase.MatchString(database) && database != filepath.Base(p.Getenv("OPENCODE_DB")) {
			continue
		}
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			skips.Add(agent.Unsaved, "its database has been deleted or replaced")
		} else if err == nil && info.Mode()&0o200 == 0 {
			skips.Add(agent.Unsaved, "its database is read-only, so opencode could not go on with it")
		}
	}
}
