package shelf

import (
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

// Family is the processes that were seen under one session. It is kept for as long
// as any of them lives, and is the only ground on which the daemon ends one.
type Family struct {
	// Process is the session's own, and ID its conversation's.
	Process proctree.ID `json:"process"`
	ID      string      `json:"id,omitempty"`
	Agent   string      `json:"agent"`
	Name    string      `json:"name,omitempty"`
	// Socket is that of the tmux server that the session ran under, if any.
	Socket string `json:"socket,omitempty"`
	// Seen is when the session was last seen alive, and Ended when it was first missed.
	Seen  time.Time `json:"seen"`
	Ended time.Time `json:"ended,omitzero"`
	// Helpers are its MCP and language servers, and Others the rest.
	Helpers []proctree.ID `json:"helpers,omitempty"`
	Others  []proctree.ID `json:"others,omitempty"`
}
