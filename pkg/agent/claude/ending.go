package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
	"github.com/reaper/reaper/pkg/proctree"
)

const (
	// promptsTail is how much is read of history.jsonl, which all sessions share.
	promptsTail = 1 << 20
	// exitTakes is the longest from an exit command to the entry that every clean
	// exit adds to the transcript.
	exitTakes = 30 * time.Second
)

var exitCommands = []string{"/exit", "/quit", "exit", "quit", ":q", ":q!", ":wq", ":wq!"}

// Ending implements agent.Witness. Only a process that had no time to tidy up
// leaves its registry entry. Ctrl-D, Ctrl-C and a hang-up leave the same files.
func (Agent) Ending(c agent.Conversation, process proctree.ID, running time.Time) agent.Ending {
	entry, err := readRegistration(c.Home, process.PID)
	if err == nil && entry.SessionID == c.ID {
		return agent.EndedAbruptly
	}
	// An exit command that is older was cancelled, or ended an earlier process.
	transcript, err := os.Stat(c.Transcript)
	if told := lastExitCommand(c); err == nil && !told.Before(running) && transcript.ModTime().Sub(told) < exitTakes {
		return agent.EndedByUser
	}
	return agent.EndingUnknown
}

// lastExitCommand returns when c was told to exit, if nothing was entered in it
// since. The transcript does not always say, but the history of the input box does.
func lastExitCommand(c agent.Conversation) (at time.Time) {
	file, size, err := jsonl.Open(filepath.Join(c.Home, "history.jsonl"))
	if err != nil {
		return at
	}
	defer file.Close()
	for lines := jsonl.NewTailScanner(file, promptsTail, size); lines.Scan(); {
		var entered struct {
			Text      string `json:"display"`
			At        millis `json:"timestamp"`
			SessionID string `json:"sessionId"`
		}
		line, _ := lines.Line()
		if json.Unmarshal(line, &entered) != nil || entered.SessionID != c.ID {
			continue
		}
		if at = (time.Time{}); slices.Contains(exitCommands, strings.TrimSpace(entered.Text)) {
			at = entered.At.time()
		}
	}
	return at
}

// LastActive returns the time of c's newest entry, an exit apart. It is zero if
// the transcript cannot be read.
func LastActive(c agent.Conversation) time.Time {
	d := digest{Since: time.Now()}
	_ = d.update(c.Transcript) // what was read before an error still counts
	return d.Newest
}
