package shelf

import (
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// Snapshot is what the daemon publishes after each survey.
type Snapshot struct {
	Daemon  proctree.ID `json:"daemon"`
	Version string      `json:"daemon_version"`
	DryRun  bool        `json:"dry_run,omitempty"`
	// Metrics is the address that the daemon serves, or "".
	Metrics string    `json:"metrics,omitempty"`
	At      time.Time `json:"at"`
	// Every is the longest that should pass before the next snapshot.
	Every        time.Duration `json:"every_ns"`
	NextSchedule time.Time     `json:"next_schedule,omitzero"`
	Sightings    []Sighting    `json:"sightings"`
	Families     []Family      `json:"families,omitempty"`
	Brake        Brake         `json:"brake,omitzero"`
}

// Brake is what the daemon's brake did last.
type Brake struct {
	// On is set while something is paused.
	On     bool      `json:"on,omitempty"`
	At     time.Time `json:"at"`
	Detail string    `json:"detail"`
}

// Sighting is what one survey hands the next about a live session.
type Sighting struct {
	Process proctree.ID `json:"process"`
	Memory  int64       `json:"memory_bytes"`
	Cgroup  string      `json:"cgroup,omitempty"`
	// Watched is set while a client shows its pane, and Previous while its window
	// is the one that a client showed before. Viewed is when it was last known to be shown.
	Watched  bool      `json:"watched,omitempty"`
	Previous bool      `json:"previous,omitempty"`
	Viewed   time.Time `json:"viewed,omitzero"`
	// Samples are the last two readings of its tree's CPU time, the older first.
	Samples []Sample        `json:"samples,omitempty"`
	Growth  Growth          `json:"growth,omitzero"`
	Memo    json.RawMessage `json:"memo,omitempty"`
	// Account is neither written nor heeded.
	//
	// Deprecated: a session gets its own environment back.
	Account *agent.Skips `json:"account,omitempty"`
	// WayBack is the record to shelve if the session is lost.
	WayBack *Record `json:"way_back,omitempty"`
}

// Sample is the CPU time that a tree had used by some moment.
type Sample struct {
	At  time.Time     `json:"at"`
	CPU time.Duration `json:"cpu_ns"`
	// Children is the part of it that the agent's children used, living or not.
	Children time.Duration `json:"children_ns,omitempty"`
}

// Growth is how a session's memory has changed since it last did anything.
type Growth struct {
	// From is what it held at Since.
	Since time.Time `json:"since"`
	From  int64     `json:"from_bytes"`
	// Rises counts the surveys that found a new peak. The last was Peak, at PeakAt.
	Rises  int       `json:"rises,omitempty"`
	Peak   int64     `json:"peak_bytes"`
	PeakAt time.Time `json:"peak_at,omitzero"`
}

const snapshotFile = "snapshot.json"

// Publish replaces the snapshot. After ErrUnwritable, commands may find it even so.
func (s Shelf) Publish(snapshot Snapshot) error {
	data, err := json.Marshal(snapshot)
	if err != nil {
		return err
	}
	return s.replaceSomewhere(snapshotFile, append(data, '\n'))
}

// Snapshot returns the last one published, which is zero if none can be read.
// Its daemon may be long gone.
func (s Shelf) Snapshot() Snapshot {
	last, _ := readJSON[Snapshot](filepath.Join(s.dir, snapshotFile))
	for _, path := range s.spares(snapshotFile) {
		if spare, err := readJSON[Snapshot](path); err == nil && !spare.At.Before(last.At) {
			last = spare
		}
	}
	return last
}
