package peers

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/worktree"
)

const fixtures = "../../../testdata/peers"

func id(digit string) string { return strings.Repeat(digit, 8) + "-0000-4000-8000-000000000000" }

func october(day int) time.Time { return time.Date(2026, 10, day, 20, 21, 17, 0, time.UTC) }

func locate(env map[string]string) Folders {
	return Locate(func(name string) string { return env[name] })
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRead(t *testing.T) {
	const claude = fixtures + "/claude"
	env := []string{"CLAUDE_CONFIG_DIR=" + claude}
	plainLaunch := func(dir, id string) agent.Launch {
		return agent.Launch{Dir: dir, Env: env, Resume: []string{"claude", "--resume", id}, Fresh: []string{"claude", "--"}}
	}
	flags := []string{"claude", "--model", "opus", "--settings", `{"a": "$HOME"}`}
	want := []Entry{{
		Tool: ccPark, Title: "rollout", ParkedAt: october(26), Closed: true, Freed: 412 << 20,
		Conversation: agent.Conversation{ID: id("a"), Home: claude, Transcript: claude + "/projects/-home-dev-it-s-mine/" + id("a") + ".jsonl"},
		Launch:       agent.Launch{Dir: "/home/dev/it's mine", Env: env, Fresh: append(slices.Clip(flags), "--"), Resume: append(slices.Clip(flags), "--resume", id("a"))},
		Screen:       "● The rollout is still waiting on your sign-off.",
	}, {
		Tool: claudePark, Title: "Add retries", ParkedAt: october(25), Version: "2.1.328",
		Conversation:    agent.Conversation{ID: id("1"), Home: claude, Transcript: "/home/dev/.claude/projects/-home-dev-code-retry/" + id("1") + ".jsonl"},
		Launch:          plainLaunch("/home/dev/code/retry", id("1")),
		SavedTranscript: claude + "/parked/transcripts/" + id("1") + ".jsonl",
		Cleaned:         []worktree.Removed{{Path: "node_modules", Bytes: 1024}},
		Card: &card.Card{
			Title: "Add retries", Opening: "Add retries to uploads", LastPrompt: "and jitter",
			Git: worktree.State{
				Root: "/home/dev/code/retry", Repository: "app", Linked: true, Branch: "retry", Dirty: 2, LastCommit: "abc1234 Retry",
				PullRequest: &worktree.PullRequest{Number: 7, Title: "Retries", URL: "https://example.com/7", State: "OPEN"},
			},
			Summary: card.Summary{Text: "**Goal** — Retry uploads.", Stale: true},
			Preview: card.Preview{Title: "Upload retries", Phase: "build", Status: "Backoff works", Next: []string{"Jitter"}},
		},
	}, {
		Tool: claudePark, ParkedAt: october(23), Card: &card.Card{},
		Conversation: agent.Conversation{ID: id("e"), Home: claude},
		Launch:       plainLaunch("/home/dev", id("e")),
	}}

	f := locate(map[string]string{"XDG_STATE_HOME": fixtures + "/state", "CLAUDE_CONFIG_DIR": claude})
	got, problems := f.Read()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	var places []string
	for _, p := range problems {
		place, _, _ := strings.Cut(p.String(), ": ")
		places = append(places, filepath.Base(place))
	}
	if diff := cmp.Diff([]string{"parked.jsonl:4", "parked.jsonl:8", "parked.jsonl:6", id("2") + ".json"}, places); diff != "" {
		t.Error(diff, problems)
	}
}

func TestSummaryThatWasBeingUpdatedIsKept(t *testing.T) {
	var rec record
	if err := json.Unmarshal([]byte(`{"summary": null, "summary_status": "pending", "summary_base": "Retry uploads."}`), &rec); err != nil {
		t.Fatal(err)
	}
	if c, err := rec.card(); c.Summary.Text != "Retry uploads." || !c.Summary.Stale || err != nil {
		t.Errorf("got %+v, %v", c.Summary, err)
	}
}

func TestNoPeers(t *testing.T) {
	home := t.TempDir()
	f := locate(map[string]string{"HOME": home})
	entries, problems := f.Read()
	schedule, _ := f.CCParkSchedule()
	if entries != nil || problems != nil || schedule != "" {
		t.Errorf("found %v, %v, %q", entries, problems, schedule)
	}
	if lock := f.CCParkLock(); lock != home+"/.local/state/cc-park/park.lock" {
		t.Errorf("lock = %s", lock)
	}
}

func TestFilesFromAnEditorAndOddOnes(t *testing.T) {
	home := t.TempDir()
	line := `{"ts":"2026-10-26T20:21:17Z","ok":true,"sessionId":"%[1]s","resume":"cd / && claude --resume %[1]s"}`
	write(t, home+"/.local/state/cc-park/parked.jsonl", "\ufeff"+fmt.Sprintf(line, "a")+"\r\n\r\n"+fmt.Sprintf(line, "b"))
	write(t, home+"/.local/state/cc-park/screens/a.txt", strings.Repeat("x", maxScreenMiB<<20+1))
	write(t, home+"/elsewhere/folder.json/x", "")
	write(t, home+"/elsewhere/other.json", "{}")
	entries, problems := locate(map[string]string{"HOME": home, "CLAUDE_PARK_DIR": home + "/elsewhere"}).Read()
	want := "[~/.local/state/cc-park/screens/a.txt: larger than 4 MiB ~/elsewhere/folder.json: not a regular file ~/elsewhere/other.json: it has no parked_at]"
	if got := strings.ReplaceAll(fmt.Sprint(problems), home, "~"); len(entries) != 2 || got != want {
		t.Errorf("%d entries, problems %s", len(entries), got)
	}
}

func TestCCParkSchedule(t *testing.T) {
	for _, file := range []string{".config/systemd/user/timers.target.wants/cc-park-auto.timer", "Library/LaunchAgents/com.cc-park-auto.plist"} {
		home := t.TempDir()
		f := locate(map[string]string{"HOME": home})
		write(t, filepath.Join(home, file), "")
		if path, paused := f.CCParkSchedule(); path != filepath.Join(home, file) || paused {
			t.Errorf("got %q, %v", path, paused)
		}
		write(t, home+"/.local/state/cc-park/auto.off", "")
		if _, paused := f.CCParkSchedule(); !paused {
			t.Error("not paused")
		}
	}
}
