package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

func TestHistory(t *testing.T) {
	in := stage(t, "compacted")
	s := Agent{}.Inspect(in)
	h := agenttest.Must(Agent{}.History(s.Conversation, 0))
	want := []agent.Turn{
		{FromUser: true, Text: "hello one"},
		{Text: "Reply 1 to: hello one"},
		{FromUser: true, Text: "hello two"},
		{Text: "Reply 3 to: hello two"},
	}
	if diff := cmp.Diff(want, h.Turns); diff != "" {
		t.Error(diff)
	}
	if h.Opening != "hello one" || h.Summary != "Mock title" || h.End != s.End {
		t.Errorf("got %+v, want it to end at %d", h, s.End)
	}

	appendTo(t, s.Transcript, event(in.Now, `"type":"thread_settings_applied"`)+prompt(in.Now, "later")+`{"half":`)
	h = agenttest.Must(Agent{}.History(s.Conversation, s.End))
	if h.Entries != 1 || h.Opening != "later" || len(h.Turns) != 1 || h.End != (Agent{}).Inspect(in).End {
		t.Errorf("after the cursor: %+v", h)
	}
	if _, err := (Agent{}).History(s.Conversation, 1<<30); err == nil {
		t.Error("a rollout that has shrunk gave no error")
	}
}

func prompt(at time.Time, text string) string {
	return event(at, `"type":"item_completed","item":{"type":"UserMessage","content":[{"type":"text","text":"`+text+`"}]}`)
}

func TestHistoryKeepsTheEnd(t *testing.T) {
	c, now := agent.Conversation{Transcript: filepath.Join(t.TempDir(), "rollout")}, time.Now()
	agenttest.Write(t, c.Transcript, prompt(now, "first")+strings.Repeat(prompt(now, strings.Repeat("x", 10<<10)), 100)+prompt(now, "last"))
	h := agenttest.Must(Agent{}.History(c, 0))
	if len(h.Turns) != 26 || h.Turns[25].Text != "last" || h.Opening != "first" || h.Entries != 102 {
		t.Errorf("kept %d turns of %d, opening %q", len(h.Turns), h.Entries, h.Opening)
	}
}

// Reading in two parts, with the memo stored between them, equals reading at once.
func FuzzRollout(f *testing.F) {
	for _, state := range []string{"code-cell-stopped", "goal-active", "subagent-running", "compacted"} {
		for _, path := range agenttest.Must(filepath.Glob(filepath.Join(string(captures), state, "*.jsonl"))) {
			f.Add(string(agenttest.Must(os.ReadFile(path))), uint16(5000))
		}
	}
	f.Fuzz(func(t *testing.T, text string, split uint16) {
		path := filepath.Join(t.TempDir(), "rollout")
		var whole, parts rollout
		agenttest.Write(t, path, text[:min(int(split), len(text))])
		_ = parts.advance(path)
		if stored, err := json.Marshal(parts); err == nil {
			parts = agenttest.Decode[rollout](string(stored))
		}
		agenttest.Write(t, path, text)
		if a, b := whole.advance(path), parts.advance(path); (a == nil) != (b == nil) {
			t.Fatalf("at once: %v; in parts: %v", a, b)
		}
		a, _ := json.Marshal(whole)
		if b, _ := json.Marshal(parts); string(a) != string(b) {
			t.Errorf("at once:  %s\nin parts: %s", a, b)
		}
		if h := agenttest.Must(Agent{}.History(agent.Conversation{Transcript: path}, 0)); int64(h.End) != whole.Mark.Offset {
			t.Errorf("History ends at %d, Inspect at %d", h.End, whole.Mark.Offset)
		}
	})
}
