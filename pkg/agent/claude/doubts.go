package claude

import (
	"slices"

	"github.com/reaper/reaper/pkg/agent"
)

// One doubt is enough to hold a session back. These bound what is kept to name them.
const (
	maxDoubts = 32
	maxName   = 64
)

// doubts are the tools and types of entry that the live process has used, and
// that our tables lack.
type doubts struct {
	Live []agent.Unknown `json:"live,omitempty"`
	// Undated entries count as live until a dated one shows them to be older.
	Undated []agent.Unknown `json:"undated,omitempty"`
}

// add takes in e. live says that the running process wrote it, if it has a date.
func (d *doubts) add(e *entry, live bool) {
	dated := !e.Timestamp.IsZero()
	if dated && live {
		d.Live = withUnknown(d.Live, d.Undated...)
	}
	if dated {
		d.Undated = nil
	}
	switch {
	case !dated:
		d.Undated = withUnknown(d.Undated, e.unknowns()...)
	case live:
		d.Live = withUnknown(d.Live, e.unknowns()...)
	}
}

func (d *doubts) all() []agent.Unknown { return withUnknown(d.Live, d.Undated...) }

func withUnknown(list []agent.Unknown, more ...agent.Unknown) []agent.Unknown {
	for _, item := range more {
		if len(list) < maxDoubts && !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

func (e *entry) unknowns() []agent.Unknown {
	var found []agent.Unknown
	if e.Type != "" && knownEntries[e.kind()] == unknown {
		found = append(found, agent.Unknown{Kind: agent.UnknownEntry, Name: clip(e.kind(), maxName)})
	}
	for _, b := range e.Message.Content {
		if b.Type == "tool_use" && toolEffect(b.Name) == unknown {
			found = append(found, agent.Unknown{Kind: agent.UnknownTool, Name: clip(b.Name, maxName)})
		}
	}
	return found
}
