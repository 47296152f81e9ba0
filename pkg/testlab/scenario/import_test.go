package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestImportedSessionsResume(t *testing.T) {
	l := newLab(t)
	ledgered, carded, used := l.Claude(lab.Launch{}), l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	for _, a := range []*lab.Agent{ledgered, carded, used} {
		a.Submit("/exit")
		a.WaitExit()
	}
	now := time.Now().UTC()
	line := func(id, flags string, at time.Time) string {
		return fmt.Sprintf(`{"ts":%q,"ok":true,"sessionId":%q,"name":"rollout","resume":"cd %s && claude %s --resume %[2]s","mb":400}`+"\n",
			at.Format(time.RFC3339), id, l.Dir, flags)
	}
	l.WriteFile(".local/state/cc-park/parked.jsonl", line(ledgered.SessionID, "--effort low -n rollout", now)+"{torn\n"+
		line(used.SessionID, "", now.Add(-time.Hour))+line("a", "--model $(touch ran)", now)+line("b", "--print", now))
	l.WriteFile(".claude/parked/"+carded.SessionID+".json", fmt.Sprintf(
		`{"session_id":%q,"transcript":%q,"parked_at":%q,"cwd":%q,"title":"Add retries","summary":"**Goal** — Retry uploads.",
		"git":{"toplevel":%[4]q},"cleaned":[{"path":"node_modules"}]}`,
		carded.SessionID, carded.Transcript(), now.Format(time.RFC3339), l.Dir))
	// Claude Code has swept this transcript, and only claude-park's link is left.
	link := l.WriteFile(filepath.Join(".claude/parked/transcripts", carded.SessionID+".jsonl"), "")
	if err := os.Rename(carded.Transcript(), link); err != nil {
		t.Fatal(err)
	}
	theirs := func() string {
		return l.Run("sh", "-c", "find .claude/parked .local/state/cc-park -type f -size +0 | sort | xargs tail -n+1").WantCode(0).Stdout
	}
	before := theirs()

	if doctor := l.Reaper("doctor"); !strings.Contains(doctor.Stdout, "reaper import") {
		t.Errorf("doctor does not suggest the import:\n%s", doctor.Stdout)
	}
	for _, want := range []string{"2 sessions imported, 0 known already, 4 skipped", "0 sessions imported, 2 known already, 4 skipped"} {
		if r := l.Reaper("import").WantCode(0); !strings.Contains(r.Stdout, want) || !strings.Contains(r.Stderr, "parked.jsonl:2") {
			t.Errorf("want %q in\n%s%s", want, r.Stdout, r.Stderr)
		}
	}
	if card := l.Reaper("show", "retries").WantCode(0).Stdout; !strings.Contains(card, "Retry uploads.") {
		t.Errorf("the card is\n%s", card)
	}
	if after := theirs(); after != before {
		t.Errorf("their files were\n%s\nand are\n%s", before, after)
	}

	for _, a := range []*lab.Agent{ledgered, carded} {
		a.WaitPrompt()
		a.Run("reaper resume " + a.SessionID)
		if sent := a.WantResumed(); a == ledgered && sent.Effort != "low" {
			t.Errorf("resumed with effort %q", sent.Effort)
		}
	}
	if !strings.Contains(carded.History(), "rebuilt: node_modules") {
		t.Errorf("the resume did not say what to rebuild:\n%s", carded.History())
	}
}
