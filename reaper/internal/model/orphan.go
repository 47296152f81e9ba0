package model

import (
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

// OrphanKind says what an orphan was to its session.
type OrphanKind string

// The kinds of orphan.
const (
	OrphanHelper OrphanKind = "helper" // an MCP or language server
	OrphanJob    OrphanKind = "job"    // anything else that it started
	OrphanAgent  OrphanKind = "agent"  // the agent itself, without a terminal
)

// Orphan is one process that a dead session left, as the commands print it.
type Orphan struct {
	PID  int        `json:"pid"`
	Kind OrphanKind `json:"kind"`
	// Command has asterisks for the words that may be secret.
	Command string `json:"command"`
	// Session is the conversation's id, if that is known.
	Session string `json:"session"`
	// AgeSeconds is how long the process has run.
	AgeSeconds int64  `json:"age_seconds"`
	Memory     int64  `json:"memory_bytes"`
	Agent      string `json:"agent"`
	// Evidence is what ties it to that session.
	Evidence string `json:"evidence"`
	// Due is when the daemon ends it. It is zero for one that only its user may end.
	Due time.Time `json:"due,omitzero"`

	Process proctree.Process `json:"-"`
}

// Age is how long the process has run.
func (o Orphan) Age() time.Duration { return time.Duration(o.AgeSeconds) * time.Second }
