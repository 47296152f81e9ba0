package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

func TestForgetExitTakesOutOnlyReapersOwn(t *testing.T) {
	prompt := func(text, id string, at int) string {
		return fmt.Sprintf(`{"display":%q,"timestamp":%d,"sessionId":%q}`+"\n", text, at, id)
	}
	ours := prompt("/exit", idleID, 2000)
	others := prompt("/exit", idleID, 1000) + prompt("hello", idleID, 2000) + prompt("/exit", "another", 2000)
	for _, before := range []string{others + ours, ours + others, ours + ours + others + ours + ours + others} {
		c := agent.Conversation{ID: idleID, Home: t.TempDir()}
		path := filepath.Join(c.Home, "history.jsonl")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := (Agent{}).ForgetExit(c, time.UnixMilli(1500)); err != nil {
			t.Fatal(err)
		}
		after, _ := os.ReadFile(path)
		if len(after) != len(before) || strings.ReplaceAll(string(after), " ", "") != strings.ReplaceAll(before, ours, "") {
			t.Errorf("%s became\n%s", before, after)
		}
	}
}
