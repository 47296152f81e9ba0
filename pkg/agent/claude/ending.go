package claude

import (
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// Ending implements agent.Witness. Only a process that had no time to tidy up
// leaves its registry entry, and only /exit leaves a trace in the transcript:
// Ctrl-D and a hang-up look alike.
func (Agent) Ending(c agent.Conversation, process proctree.ID) agent.Ending {
	entry, err := readRegistration(c.Home, process.PID)
	if err == nil && entry.SessionID == c.ID {
		return agent.EndedAbruptly
	}
	d := digest{Since: time.Now()}
	if d.update(c.Transcript) == nil && !d.ExitAt.IsZero() {
		return agent.EndedByUser
	}
	return agent.EndingUnknown
}
