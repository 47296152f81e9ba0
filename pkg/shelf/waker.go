package shelf

import "github.com/reaper/reaper/pkg/proctree"

// Waker is a reaper that has pressed Enter in a parked pane, and waits for the agent.
// Only the command that it has started there can read the shell's variables, so the
// two speak through the record.
type Waker struct {
	Process proctree.ID `json:"process"`
	// Force lets the session start even if it would not be as it was.
	Force bool `json:"force,omitempty"`
	// Refusal is why the command did not start it.
	Refusal string `json:"refusal,omitempty"`
}
