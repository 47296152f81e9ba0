package resume

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/codex"
	"github.com/reaper/reaper/pkg/agent/opencode"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
)

const (
	parkedID  = "3dca2a62-0000-4000-8000-000000000001"
	unknownID = "3dca2a62-0000-4000-8000-000000000002"
	projectID = "3dca2a62-0000-4000-8000-000000000003"
)

// stopped is an agent of which no process runs.
type stopped struct{ codex.Agent }

func (stopped) Holders(agent.Conversation) ([]proctree.ID, error) { return nil, nil }

// withParked returns a world that has only a shelf, with one session on it.
func withParked(t *testing.T, launch agent.Launch) *world.World {
	t.Helper()
	w := world.Real(model.Settings{}, []agent.Agent{stopped{}}, shelf.At(t.TempDir()), zap.NewNop())
	w.Getenv = func(string) string { return "" }
	launch.Dir, launch.Environment = t.TempDir(), "gone"
	if err := w.Save(&shelf.Record{
		Conversation: agent.Conversation{ID: parkedID}, Agent: "codex", Launch: launch, State: shelf.Parked, ParkedAt: time.Now(),
	}); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestTheTypedLineMayHoldOtherIDs(t *testing.T) {
	w := withParked(t, agent.Launch{
		Launcher: []string{"vault", "--project", projectID, "codex"}, Resume: []string{"codex", "resume", parkedID},
	})
	for _, test := range []struct {
		line, id string
		at       int
	}{
		{"vault --project " + projectID + " codex resume " + parkedID, parkedID, 5},
		{"codex resume " + parkedID + " see " + unknownID, parkedID, 2},
		{"codex resume " + unknownID + " see " + parkedID, "", 2},
		{"codex resume", "", -1},
	} {
		record, at, err := recordIn(w, strings.Fields(test.line))
		if record.ID != test.id || at != test.at || (err == nil) != (test.id != "") {
			t.Errorf("%s: got %q at %d, %v", test.line, record.ID, at, err)
		}
	}
}

func TestAFlagWhoseValueIsLostDoesNotTakeTheID(t *testing.T) {
	w := withParked(t, agent.Launch{Resume: []string{"/bin/sh", "resume", "-c", "<withheld 0>", parkedID}})
	start, err := Here(t.Context(), w, parkedID, model.ResumeOptions{Force: true, Reply: "go on"}, nil)
	if want := []string{"/bin/sh", "resume", parkedID, "--", "go on"}; err != nil || !slices.Equal(start.Argv, want) {
		t.Errorf("got %q, %v", start.Argv, err)
	}
}

func TestAReplyOfOneWordIsNoSubcommand(t *testing.T) {
	w := withParked(t, agent.Launch{Resume: []string{"/bin/sh", "resume", parkedID}})
	typed, err := Exec(t.Context(), w, []string{"/bin/sh", "resume", parkedID, "update"}, nil)
	if want := []string{"/bin/sh", "resume", parkedID, "--", "update "}; err != nil || !slices.Equal(typed.Argv, want) {
		t.Errorf("got %q, %v", typed.Argv, err)
	}
}

func TestTheRemedyForAMovedFolderNamesThatFolder(t *testing.T) {
	w := withParked(t, agent.Launch{})
	w.Agents = []agent.Agent{opencode.Agent{}}
	record := shelf.Record{Agent: "opencode", Launch: agent.Launch{Dir: "/gone/a\x1b[0mb"}}
	_, refused := relocated(w, record, opencode.Agent{}.Traits(), "/new")
	for _, err := range []error{checkDir(w, record), refused} {
		if err == nil || !strings.HasSuffix(err.Error(), `"$(printf '/gone/a\033[0mb')"`) {
			t.Errorf("got %q", err)
		}
	}
}
