package codex

import (
	"testing"

	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

const captures agenttest.Captures = "../../../testdata/codex"

func TestVerdicts(t *testing.T) { captures.CheckVerdicts(t, Agent{}, stage) }

func FuzzReadScreen(f *testing.F) { captures.FuzzScreen(f, Agent{}) }
