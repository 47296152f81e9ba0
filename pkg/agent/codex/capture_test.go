package codex

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

const (
	captures agenttest.Captures = "../../../testdata/codex"
	newest                      = captures + "/0.177"
)

// stageNewest is stage for a state of the newest version.
func stageNewest(tb testing.TB, state string) agent.Input {
	tb.Helper()
	if _, err := os.Stat(filepath.Join(string(newest), state, "process.json")); err != nil {
		state = "idle"
	}
	return stage(tb, filepath.Join(filepath.Base(string(newest)), state))
}

func TestVerdicts(t *testing.T) { captures.CheckVerdicts(t, Agent{}, stage) }

func TestVerdictsOfTheNewest(t *testing.T) { newest.CheckVerdicts(t, Agent{}, stageNewest) }

func FuzzReadScreen(f *testing.F) { captures.FuzzScreen(f, Agent{}) }

func FuzzReadNewestScreen(f *testing.F) { newest.FuzzScreen(f, Agent{}) }
