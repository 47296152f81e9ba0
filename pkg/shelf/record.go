package shelf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/worktree"
	"github.com/reaper/reaper/tmuxctl"
)

const recordFile File = "record.json"

const recordVersion = 1

// State is where a session stands.
type State string

// The states.
const (
	Parking  State = "parking" // the way back is written, and keys may have been sent
	Parked   State = "parked"
	Closed   State = "closed"    // parked, and reaper closed its pane
	PaneGone State = "pane-gone" // parked, and its pane went some other way
	Resumed  State = "resumed"
	Dropped  State = "dropped"
)

// Waiting reports whether a session in this state is there to be resumed.
func (s State) Waiting() bool { return s == Parked || s == Closed || s == PaneGone }

// Archived reports whether a session in this state has left the shelf.
func (s State) Archived() bool { return s == Resumed || s == Dropped }

func (s State) known() bool { return s == Parking || s.Waiting() || s.Archived() }

// Record is the way back to one session.
type Record struct {
	Version int `json:"version"`
	// Revision counts the changes to the record.
	Revision int `json:"revision,omitempty"`
	agent.Conversation
	Agent        string       `json:"agent"`
	AgentVersion string       `json:"agent_version,omitempty"`
	Title        string       `json:"title"`
	Launch       agent.Launch `json:"launch"`
	// End is where the conversation stood when it was parked.
	End            agent.Cursor `json:"end,omitempty"`
	TranscriptSize int64        `json:"transcript_size,omitempty"`

	State      State     `json:"state"`
	Trigger    Trigger   `json:"trigger"`
	LastActive time.Time `json:"last_active,omitzero"`
	ParkedAt   time.Time `json:"parked_at"`
	// ArchivedAt is when it was resumed or dropped.
	ArchivedAt time.Time `json:"archived_at,omitzero"`
	Freed      int64     `json:"freed_bytes"`
	// Oversized is set if it held more than the session limit.
	Oversized bool `json:"oversized,omitempty"`
	// Warning is what went wrong on the way, for the user to see.
	Warning string `json:"warning,omitempty"`

	// Process is the agent that was parked.
	Process proctree.ID `json:"process,omitzero"`
	// Resumer is a process that has set out to resume the session.
	Resumer proctree.ID `json:"resumer,omitzero"`
	Waker   Waker       `json:"waker,omitzero"`

	Pane     *Pane     `json:"pane,omitempty"`
	Shelving *Shelving `json:"shelving,omitempty"`
	Attempt  *Attempt  `json:"attempt,omitempty"`
}

// Pane is where a session was parked, and what reaper has done there.
type Pane struct {
	tmuxctl.Ref
	Target  string `json:"target"`
	Session string `json:"session"`
	Window  string `json:"window"`
	// WindowID and Layout are its window's. Earlier releases recorded neither.
	WindowID string `json:"window_id,omitempty"`
	Layout   string `json:"layout,omitempty"`
	// AutoNamed is set when the window had no name of the user's choosing.
	AutoNamed bool  `json:"auto_named,omitempty"`
	Shell     Shell `json:"shell"`
	// Owed is set while the command is still to be typed.
	Owed bool `json:"owed,omitempty"`
	// Typed is the text left at the prompt, and Prompt the last word before it.
	Typed  string `json:"typed,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Named is the name that reaper gave the window.
	Named string `json:"named,omitempty"`
}

// Shell is the shell that takes the resume command, and how to start another like it.
type Shell struct {
	// Process is zero while the pane has none.
	Process    proctree.ID `json:"process,omitzero"`
	Program    string      `json:"program"`
	Login      bool        `json:"login,omitempty"`
	SearchPath string      `json:"search_path,omitempty"`
}

// Shelving is what was done for a session that was put away on purpose.
type Shelving struct {
	// Worktree is the root of the git work tree that is held for it, if any.
	Worktree string `json:"worktree,omitempty"`
	// Removed lists the directories that must be rebuilt.
	Removed []worktree.Removed `json:"removed,omitempty"`
	// Notes say what was left as it was, and why.
	Notes []string `json:"notes,omitempty"`
}

// Save writes a session's record.
func (s Shelf) Save(r Record) error {
	path, err := s.Path(r.ID, recordFile)
	if err != nil {
		return err
	}
	r.Version = recordVersion
	if err := writeJSON(path, r); err != nil {
		return err
	}
	// A power cut ends the agent too, so of an attempt only the first save must outlast one.
	if r.Attempt != nil && r.Attempt.Phase != "" && r.Attempt.Since.After(r.ParkedAt) {
		return nil
	}
	return syncFolder(path)
}

// Load reads a session's record. The error is fs.ErrNotExist if there is none,
// and a DamageError if it cannot be read.
func (s Shelf) Load(id string) (Record, error) {
	path, err := s.Path(id, recordFile)
	if err != nil {
		return Record{}, err
	}
	r, err := readJSON[Record](path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Record{}, err
	case err != nil:
		return Record{}, damage(id, path, err)
	case r.Version > recordVersion:
		return Record{}, damage(id, path, fmt.Errorf("%s was written by a newer reaper (format %d)", path, r.Version))
	case r.Version < 1 || r.ID != id || len(r.Launch.Resume) == 0 || !r.State.known() || (r.State == Parking) != (r.Attempt != nil):
		return Record{}, damage(id, path, fmt.Errorf("%s is damaged: it is not a whole record of this session", path))
	}
	return r, nil
}

// Records returns every record that can be read, the last parked first, and an
// error that names those that cannot.
func (s Shelf) Records() ([]Record, error) {
	ids, err := s.ids()
	records, errs := make([]Record, len(ids)), make([]error, len(ids))
	// Reading them is most of what the picker waits for, so each core takes a share.
	iter.ForEachIdx(ids, func(i int, id *string) {
		record, err := s.Load(*id)
		records[i], errs[i] = record, ignoreMissing(err)
	})
	records = slices.DeleteFunc(records, func(r Record) bool { return r.ID == "" })
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(b.ParkedAt.Compare(a.ParkedAt), cmp.Compare(a.ID, b.ID))
	})
	return records, errors.Join(briefly(errs), err)
}

func (s Shelf) ids() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, "sessions"))
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() && validID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, ignoreMissing(err)
}

// Remove deletes all that is kept for a session.
func (s Shelf) Remove(id string) error {
	dir, err := s.Path(id, "")
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
