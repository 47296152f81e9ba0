package claude

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/reaper/reaper/pkg/agent"
)

// durableJobs looks for cron jobs that are kept in the project, which is the
// session's directory or one that it started in. They are run by the session that
// made them or holds the lock, and /exit does not ask about them.
func durableJobs(entry registration, launchDir string) agent.Skips {
	var skips agent.Skips
	for _, dir := range slices.Compact([]string{launchDir, entry.Cwd}) {
		if !filepath.IsAbs(dir) {
			continue
		}
		var file struct {
			Tasks []struct {
				ID      string `json:"id"`
				Session string `json:"createdBySessionId"`
			} `json:"tasks"`
		}
		var lock registration
		stem := filepath.Join(dir, ".claude", "scheduled_tasks")
		err := cmp.Or(ignoreMissing(readSmallJSON(stem+".json", &file)), ignoreMissing(readSmallJSON(stem+".lock", &lock)))
		if err != nil {
			skips.Add(agent.Unreadable, "scheduled tasks: %v", err)
		}
		for _, task := range file.Tasks {
			if task.Session == entry.SessionID || lock.PID == entry.PID && lock.ProcStart == entry.ProcStart {
				skips.Add(agent.Scheduled, "it runs the project's cron job %.16q", task.ID)
			}
		}
	}
	return skips
}
