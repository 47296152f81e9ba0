package shelf

import (
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// Attempt is what another reaper needs to finish or undo a park. Only a record
// in the state Parking has one.
type Attempt struct {
	// Phase is how far it may have got, and Since when that began. Each phase is
	// saved before its key. A record that has none is told by Sent and TakenBack.
	Phase Phase     `json:"phase,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Seen is set once the exit command has shown in the input box.
	Seen bool `json:"seen,omitempty"`
	// Ordered is when the Enter or the signal may have gone, while it may yet be obeyed.
	Ordered time.Time `json:"ordered,omitzero"`
	// Pressed is when this phase's keys last went, which must not go twice in a row.
	Pressed time.Time `json:"pressed,omitzero"`
	// Question is what the agent said that its exit would cost, if it asked.
	Question *agent.Skip `json:"question,omitempty"`

	// Helpers are the only processes that may be ended after the agent has gone.
	Helpers []proctree.ID `json:"helpers,omitempty"`
	// BySignal is set when the agent gets SIGTERM, and no keys.
	BySignal bool `json:"by_signal,omitempty"`
	// Sent is set while the Enter or the signal may have gone, and may yet be obeyed.
	Sent bool `json:"sent,omitempty"`
	// TakenBack is set once nothing of reaper's is left on the agent's screen.
	TakenBack bool `json:"taken_back,omitempty"`
	Close     bool `json:"close,omitempty"`
	Clean     bool `json:"clean,omitempty"`
	// Terminal is that of an agent outside tmux, and InITerm is set if it is iTerm2's.
	Terminal string `json:"terminal,omitempty"`
	InITerm  bool   `json:"in_iterm,omitempty"`
	// Root is the first process of a pane that dies with the agent or, outside
	// tmux, the process that started the agent.
	Root proctree.ID `json:"root,omitzero"`
	// RemainOnExit is the pane's own setting before reaper changed it, if it did.
	RemainOnExit *string `json:"remain_on_exit,omitempty"`
	// Previous is the record to put back if the park is undone.
	Previous *Record `json:"previous,omitempty"`
}

// Phase is a stage of an attempt. docs/architecture.md draws them.
type Phase string
