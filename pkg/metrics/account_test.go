package metrics

import (
	"testing"

	"github.com/reaper/reaper/pkg/shelf"
)

func TestAccount(t *testing.T) {
	m := quiet()
	m.SetAccount(Account{Parkable: 1, Held: 2, Background: 4, Orphans: []Orphan{{"helper", 8}, {"helper", 16}, {"job", 32}}})
	m.Observe(shelf.Event{Kind: shelf.EventOrphan, Freed: 64})
	expect(t, m,
		`reaper_agent_memory_bytes{state="parkable"} 1`, `reaper_agent_memory_bytes{state="held"} 2`,
		`reaper_agent_memory_bytes{state="background"} 4`, `reaper_agent_memory_bytes{state="orphaned"} 56`,
		`reaper_orphans{kind="helper"} 2`, `reaper_orphans{kind="agent"} 0`, `reaper_orphan_memory_bytes{kind="helper"} 24`,
		`reaper_orphans_ended_total 1`, `reaper_orphan_freed_bytes_total 64`,
	)
}
