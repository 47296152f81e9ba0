package claude

import (
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

// The registry says idle throughout, and has since before the hour.
func TestATurnThatTheRegistryMissed(t *testing.T) {
	const at = time.Hour
	asked := said(at, "go on")
	calling := line(at, `"message":{"content":[{"type":"tool_use","id":"t","name":"Read"}],"stop_reason":"tool_use"},"type":"assistant"`)
	for name, c := range map[string]struct {
		transcript string
		busy       bool
	}{
		"asked":                      {asked, true},
		"in a tool":                  {asked + calling, true},
		"after a tool":               {asked + called(at, "Read", "{}"), true},
		"answered":                   {asked + replied(at, "Done."), false},
		"interrupted":                {asked + calling + said(at, "[Request interrupted by user for tool use]"), false},
		"failed":                     {asked + line(at, `"type":"assistant","isApiErrorMessage":true,"message":{"model":"<synthetic>","content":[]}`), false},
		"a command":                  {said(at, "<command-name>/cost</command-name>"), false},
		"a command's report":         {line(at, `"type":"user","isMeta":true,"message":{"content":"## Context Usage"}`), false},
		"left by an earlier process": {said(-at, "go on"), false},
	} {
		if skips := newSession(t, c.transcript).look(2 * at).Skips; skips.Has(agent.Busy) != c.busy {
			t.Errorf("%s: got %v", name, skips)
		}
	}
}
