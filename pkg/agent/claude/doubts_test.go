package claude

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

func TestNothingMadeUpIsTakenForRest(t *testing.T) {
	for name, verdict := range agenttest.Captures(captures).Verdicts() {
		if verdict != "park" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(name))))
			word := "Zq" + string(rune('a'+random.IntN(26))) + string(rune('a'+random.IntN(26)))
			c := load(t, name)
			before := c.inspect()
			original := string(agenttest.Must(os.ReadFile(before.Transcript)))
			at := c.input.Now.Sub(began)
			for added, want := range map[string]agent.Unknown{
				called(at, word, "{}") + replied(at, "Done."):    {Kind: agent.UnknownTool, Name: word},
				`{"type":"` + word + `"}` + "\n":                 {Kind: agent.UnknownEntry, Name: word},
				line(at, `"message":7,"type":%q`, word):          {Kind: agent.UnknownEntry, Name: word},
				line(at, `"type":"system","subtype":"%s"`, word): {Kind: agent.UnknownEntry, Name: "system/" + word},
			} {
				// It may be the last line or lie far back, and be met on a first look or a later one.
				agenttest.Write(t, before.Transcript, original+added+strings.Repeat(filler(at, 0), 20*random.IntN(2)))
				c.input.Memo = []json.RawMessage{nil, before.Memo}[random.IntN(2)]
				got := c.inspect()
				if !slices.Equal(got.Doubts, []agent.Unknown{want}) || got.ExitBySignal && len(got.Skips) == 0 {
					t.Errorf("with %v: doubts %v, skips %v, and by signal: %t", want, got.Doubts, got.Skips, got.ExitBySignal)
				}
			}

			rows := strings.Split(ansi.Strip(c.screen.Text), "\n")
			mode := len(rows) - 1
			for !modeSign.MatchString(strings.TrimSpace(rows[mode])) {
				mode--
			}
			label, _, _ := strings.Cut(strings.TrimSpace(rows[mode]), " on")
			shown := strings.Split(c.screen.Text, "\n")
			shown[mode] = ansi.Truncate(fmt.Sprintf("  %s on · %d %s", label, 1+random.IntN(9), word), c.screen.Width-margin, ellipsis)
			c.screen.Text = strings.Join(shown, "\n")
			if view := c.view(); !view.Skips.Has(agent.Unreadable) || len(view.Unknown) == 0 {
				t.Errorf("with the footer %q: got %+v", shown[mode], view)
			}
		})
	}
}

func TestWhatIsNoDoubt(t *testing.T) {
	undated := `{"type":"novel"}` + "\n"
	for name, entries := range map[string]string{
		"an MCP tool":                 called(0, "mcp__db__query", "[]"),
		"an earlier process's tool":   called(-time.Hour, "Novel", "{}"),
		"an earlier process's entry":  line(-time.Hour, `"type":"novel"`) + undated + filler(-time.Hour, 0),
		"a tool's name in a reply":    replied(0, `{"type":"tool_use","id":"t","name":"Novel"}`),
		"a new attachment for models": line(0, `"attachment":{"type":"novel"},"type":"attachment"`),
	} {
		for _, after := range []int{0, 2 * tailBytes} {
			if got := newSession(t, filler(-day, 0)+entries+filler(0, after)).look(0); len(got.Doubts) > 0 || len(got.Skips) > 0 {
				t.Errorf("%s, %d bytes from the end: got %v and %v", name, after, got.Doubts, got.Skips)
			}
		}
	}
}

func TestASubagentsUnknownToolIsADoubt(t *testing.T) {
	s := newSession(t, filler(0, 0))
	s.look(0)
	agenttest.Write(t, filepath.Join(subagentsDir(s.path), "agent-a.jsonl"), called(0, "Novel", "{}")+filler(0, 2*tailBytes))
	for range 2 {
		if got := s.look(0).Doubts; !slices.Equal(got, []agent.Unknown{{Kind: agent.UnknownTool, Name: "Novel"}}) {
			t.Errorf("got %v", got)
		}
	}
}

func TestDoubtsAndTasksOutliveAClear(t *testing.T) {
	s := newSession(t, called(0, "Novel", "{}")+backgroundCall(0)+filler(0, 0))
	s.look(0)
	s.editRegistry(idleID, "next")
	agenttest.Write(t, filepath.Join(filepath.Dir(s.path), "next.jsonl"), filler(0, 0))
	if got := s.look(0); len(got.Doubts) != 1 || !got.Skips.Has(agent.Background) {
		t.Errorf("got %v and %v", got.Doubts, got.Skips)
	}
}

// The first version's memo says nothing of doubts or gaps, so its place in the file is not to be trusted.
func TestAnOlderMemoKeepsOnlyWhatCannotBeReadAgain(t *testing.T) {
	s := newSession(t, called(0, "Novel", "{}")+filler(0, 0))
	current := agenttest.Decode[memo](string(s.look(0).Memo))
	s.input.Memo = fmt.Appendf(nil, `{"version":1,"process":%s,"conversation":%q,"switched":true,"digest":{"mark":%s,"since":%q,"end":9,"work":{},"calls":{"t":"Bash"}}}`,
		agenttest.Must(json.Marshal(current.Process)), idleID, agenttest.Must(json.Marshal(current.Digest.Mark)), began.Format(time.RFC3339Nano))
	if got := s.look(0); len(got.Doubts) != 1 || !got.MayHideWork {
		t.Errorf("got the doubts %v, and MayHideWork is %t", got.Doubts, got.MayHideWork)
	}
}

func TestWhatAnMCPCallStartsIsWork(t *testing.T) {
	call := called(time.Minute, "mcp__ci__build", "[]")
	for name, stage := range map[string]func(s *session){
		"before a clear": func(s *session) {
			s.add(call)
			s.look(time.Hour)
			s.editRegistry(idleID, "next")
			agenttest.Write(t, filepath.Join(filepath.Dir(s.path), "next.jsonl"), filler(time.Hour, 0))
		},
		"by a subagent": func(s *session) {
			s.add(called(time.Hour, "mcp__ci__status", "[]"))
			agenttest.Write(t, filepath.Join(subagentsDir(s.path), "agent-a.jsonl"), call)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, filler(0, 0))
			s.input.Tree = append(s.input.Tree, agenttest.ServerWithChild(s.input.Tree[0], began.Add(time.Minute))...)
			agenttest.CheckEarlyChild(t, s.look(0), s.input.Tree, false)
			stage(s)
			agenttest.CheckEarlyChild(t, s.look(time.Hour), s.input.Tree, true)
		})
	}
}
