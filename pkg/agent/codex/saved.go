package codex

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

// writeDelay is how long after stamping an entry Codex may take to write it.
const writeDelay = 2 * time.Second

// checkSaved objects if a rollout may not hold all that the process does. When a
// write fails, Codex keeps the entries in memory and tries again at the next
// turn. Its screen shows only a count of warnings.
func checkSaved(threads []thread, now time.Time, skips *agent.Skips) {
	var lastGood time.Time // the newest write known to have reached the threads' disk
	for _, t := range threads {
		for _, at := range []time.Time{t.loaded, t.rollout.Written} {
			if at.After(lastGood) {
				lastGood = at
			}
		}
	}
	for _, t := range threads {
		if why := t.whyUnsaved(lastGood, now); why != "" {
			skips.Add(agent.Unsaved, "the rollout of thread %s %s", t.ID, why)
		}
	}
}

func (t thread) whyUnsaved(lastGood, now time.Time) string {
	if t.Transcript == "" {
		if t.wasUsed(now) {
			return "is not open, as after a failed write"
		}
		return ""
	}
	info, err := os.Stat(t.Transcript)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "has been deleted or replaced"
	case err != nil || t.err != nil:
		return "" // it is unreadable
	case info.Mode()&0o200 == 0:
		return "is read-only, so Codex could not go on with it"
	case !t.sinceLoad(info.ModTime()):
		return ""
	case t.size > t.rollout.Mark.Offset:
		return "ends in the middle of a line, as when its disk is full"
	case info.ModTime().Before(now) && info.ModTime().Sub(lastGood) > writeDelay:
		// A write that fails outright still sets the file's time.
		return "has changed since its newest entry, as when a write fails"
	}
	return ""
}

// wasUsed tells a thread whose rollout Codex has closed, or could not make, from
// one that has yet to have a prompt. Only the first has a file or a title.
func (t thread) wasUsed(now time.Time) bool {
	rollouts, _ := fs.Glob(os.DirFS(t.Home), "sessions/*/*/*/rollout-*"+t.ID+"*") // the pattern is valid
	named := readTitle(t.Conversation, title{})
	return len(rollouts) > 0 || named.Text != "" && named.Given.Before(now)
}
