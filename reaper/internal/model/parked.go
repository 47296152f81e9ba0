package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/shell"
)

// Parked is a session on the shelf, as the commands print it.
type Parked struct {
	ID       string        `json:"id"`
	Agent    string        `json:"agent"`
	State    shelf.State   `json:"state"`
	Trigger  shelf.Trigger `json:"trigger"`
	Pane     string        `json:"pane"`
	Dir      string        `json:"dir"`
	Title    string        `json:"title"`
	Resume   string        `json:"resume"`
	ParkedAt time.Time     `json:"parked_at"`
	Freed    int64         `json:"freed_bytes"`
	Target   string        `json:"target,omitempty"`
	Version  string        `json:"agent_version,omitempty"`
	Warning  string        `json:"warning,omitempty"`
	// Shelved is set for a session that was put away on purpose.
	Shelved bool `json:"shelved,omitempty"`
	// Rebuild says which directories were removed, and Notes what was left as it was.
	Rebuild string   `json:"rebuild,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Name is the session's title or, without one, its directory's name. It is safe to print.
func (p Parked) Name() string { return nameOf(p.Title, p.Dir) }

// Aftermath returns what a park has to tell, the most pressing first.
func (p Parked) Aftermath() []string {
	notes := append([]string{p.Warning, p.Rebuild}, p.Notes...)
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// Entry is a parked session with its card.
type Entry struct {
	Parked
	Card card.Card `json:"card"`
}

// Describe returns a record as the commands print it.
func Describe(record shelf.Record) Parked {
	p := Parked{
		ID: record.ID, Agent: record.Agent, State: record.State, Trigger: record.Trigger,
		Dir: record.Launch.Dir, Title: record.Title, Resume: ResumeCommand(record.Launch),
		ParkedAt: record.ParkedAt.Truncate(time.Second),
		Version:  record.AgentVersion, Warning: record.Warning, Rebuild: RebuildNote(record),
	}
	if HasExited(record) {
		p.Freed = record.Freed
	}
	if record.Pane != nil {
		p.Pane, p.Target = record.Pane.ID, record.Pane.Target
	}
	if record.Shelving != nil {
		p.Shelved, p.Notes = true, record.Shelving.Notes
	}
	p.Notes = slices.Concat(p.Notes, record.Launch.Caveats)
	return p
}

// ResumeCommand returns the command that brings a session back, or "" if none does.
func ResumeCommand(launch agent.Launch) string {
	if len(launch.Resume) == 0 {
		return ""
	}
	return shell.Resume(launch)
}

// RebuildNote says what was removed when the session was shelved, or is "".
func RebuildNote(record shelf.Record) string {
	if record.Shelving == nil || len(record.Shelving.Removed) == 0 {
		return ""
	}
	var paths []string
	var freed int64
	for _, removed := range record.Shelving.Removed {
		paths, freed = append(paths, removed.Path), freed+removed.Bytes
	}
	note := "rebuild " + strings.Join(paths, ", ")
	if freed > 0 {
		note = fmt.Sprintf("freed %s of disk; %s", units.Size(freed), note)
	}
	return note
}

// Clone returns a copy of a record that shares nothing that a park changes.
func Clone(record shelf.Record) shelf.Record {
	if record.Pane != nil {
		record.Pane = new(*record.Pane)
	}
	if record.Attempt != nil {
		record.Attempt = new(*record.Attempt)
	}
	if record.Shelving != nil {
		record.Shelving = new(*record.Shelving)
	}
	return record
}
