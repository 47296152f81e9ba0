package model

import "time"

// Request shapes a pass that the user asks for.
type Request struct {
	// Idle, unless nil, replaces the idle time of both rules.
	Idle *time.Duration
	// Only names sessions by pid, pane id, tmux target or session id.
	Only []string
	// Limit, unless 0, is the most sessions to park.
	Limit int
	// Free, unless 0, is the bytes to free, in place of both rules.
	Free    int64
	NoClose bool
}

// ShelveOptions say how a session is put away.
type ShelveOptions struct {
	// Force gives up background and scheduled work. It never gives up a draft.
	Force   bool
	NoClean bool
	NoClose bool
	NoPR    bool
	// Summary is Markdown that the session wrote about itself, or "".
	Summary string
	// From is the pid of the command that the user gave. An agent ends its commands
	// and all their descendants as it exits, so Shelve must run in another process.
	From int
}

// ResumeOptions say how a session is brought back.
type ResumeOptions struct {
	// Fresh starts a new conversation from the session's card.
	Fresh bool
	// Force passes the memory gate, and starts a session outside the cap that it had.
	Force bool
	// NewEnv gives it the caller's environment, and not that of the parked process.
	NewEnv bool
	// Dir, unless it is "", is the absolute path to which its directory has been moved.
	Dir string
	// Reply is its next message, if any.
	Reply string
}
