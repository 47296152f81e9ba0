package claude

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

// clockSlack is how far a file's time may lag the clock that dates the entries.
const clockSlack = time.Second

// statement is the input of Claude Code's Stop hook, in which the process lists
// its tasks and schedules as a turn ends. Our plugin saves it, where it is installed.
// It says nothing of a usage limit, a goal, a peer or what an unknown tool has left.
type statement struct {
	SessionID string `json:"session_id"`
	Tasks     []struct {
		Type string `json:"type"`
	} `json:"background_tasks"`
	Crons []struct {
		Recurring bool   `json:"recurring"`
		Next      millis `json:"next_fire_at"`
	} `json:"session_crons"`

	written time.Time
}

func statementPath(entry registration) string {
	return filepath.Join(entry.home, "reaper", strconv.Itoa(entry.PID)+".json")
}

// readStatement returns the last statement of the process that began at since.
// One that cannot be read is no statement: nothing depends on there being one.
func readStatement(entry registration, since time.Time) statement {
	var s statement
	info, err := os.Stat(statementPath(entry))
	if err != nil || info.ModTime().Before(since) || readSmallJSON(statementPath(entry), &s) != nil {
		return statement{}
	}
	s.written = info.ModTime()
	return s
}

// complete reports whether s has both lists, and nothing has been said since.
// The hook does not run after a turn that failed or was interrupted.
func (s statement) complete(id string, d *digest) bool {
	return s.Tasks != nil && s.Crons != nil && s.SessionID == id &&
		d.Turn.MessageID != "" && !d.Turn.Open && !d.Newest.After(s.written.Add(clockSlack))
}

// objections holds even for an older statement, whose work is there until a newer one says not.
func (s statement) objections(now time.Time) agent.Skips {
	var skips agent.Skips
	for _, task := range s.Tasks {
		// The registry's status shows these, and knows when they have been stopped by hand.
		if task.Type != "shell" && task.Type != "subagent" {
			skips.Add(agent.Background, "its last turn ended with a background %.32q running", task.Type)
		}
	}
	for _, cron := range s.Crons {
		if cron.Recurring || cron.Next == 0 || now.Before(cron.Next.time().Add(overdue)) {
			skips.Add(agent.Scheduled, "its last turn ended with a cron job or wakeup set")
		}
	}
	return skips
}
