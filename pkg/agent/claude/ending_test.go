package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

func TestEnding(t *testing.T) {
	exited := time.Date(2026, 10, 26, 20, 21, 17, 0, time.UTC)
	entered := func(text, id string, before time.Duration) string {
		return fmt.Sprintf(`{"display":%q,"pastedContents":{},"timestamp":%d,"sessionId":%q}`+"\n", text, exited.Add(-before).UnixMilli(), id)
	}
	const moment = 64 * time.Millisecond
	for name, c := range map[string]struct {
		history, registry string
		want              agent.Ending
	}{
		"exit":                   {history: entered("/exit", "a", moment) + "torn\n" + entered("hello", "b", 0), want: agent.EndedByUser},
		"hang-up":                {history: entered("hello", "a", moment)},
		"no history":             {},
		"another session's exit": {history: entered("/exit", "b", moment)},
		"a slow exit":            {history: entered("/exit", "a", 5*time.Second), want: agent.EndedByUser},
		"the exit of its park":   {history: entered("/exit", "a", 11*time.Second)},
		"an earlier exit":        {history: entered("/exit", "a", time.Hour)},
		"a cancelled exit":       {history: entered("/exit", "a", 2*moment) + entered("hello", "a", moment)},
		"killed":                 {history: entered("/exit", "a", moment), registry: `{"sessionId":"a"}`, want: agent.EndedAbruptly},
		"another's registration": {registry: `{"sessionId":"b"}`},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			if err := os.Mkdir(filepath.Join(home, "sessions"), 0o700); err != nil {
				t.Fatal(err)
			}
			for file, content := range map[string]string{"a.jsonl": "{}\n", "history.jsonl": c.history, "sessions/7.json": c.registry} {
				if content == "" {
					continue
				}
				if err := os.WriteFile(filepath.Join(home, file), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			conversation := agent.Conversation{ID: "a", Home: home, Transcript: filepath.Join(home, "a.jsonl")}
			if err := os.Chtimes(conversation.Transcript, exited, exited); err != nil {
				t.Fatal(err)
			}
			if got := (Agent{}).Ending(conversation, proctree.ID{PID: 7}, exited.Add(-10*time.Second)); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}
