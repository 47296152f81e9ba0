package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

func line(at time.Time, kind, payload string) string {
	return strings.Replace(event(at, payload), "event_msg", kind, 1)
}

func script(source string) string {
	return fmt.Sprintf(`"type":"custom_tool_call","name":"exec","input":%q`, source)
}

func TestNothingMadeUpIsTakenForRest(t *testing.T) {
	madeUp := []struct {
		kind, payload string
		want          agent.Unknown
	}{
		{"response_item", `"type":"function_call","name":"remind"`, agent.Unknown{Kind: agent.UnknownTool, Name: "remind"}},
		{"response_item", `"type":"function_call","namespace":"alarms","name":"wait"`, agent.Unknown{Kind: agent.UnknownTool, Name: "alarms__wait"}},
		{"response_item", `"type":"function_call","namespace":"mcp__codex_tui","name":"watch"`, agent.Unknown{Kind: agent.UnknownTool, Name: "mcp__codex_tui__watch"}},
		{"response_item", script(`text("it's"); await tools.clock__alarm({})`), agent.Unknown{Kind: agent.UnknownTool, Name: "clock__alarm"}},
		{"response_item", `"type":"timer_call"`, agent.Unknown{Kind: agent.UnknownEntry, Name: "response_item/timer_call"}},
		{"event_msg", `"type":"item_completed","item":{"type":"Alarm"}`, agent.Unknown{Kind: agent.UnknownEntry, Name: "event_msg/item_completed/Alarm"}},
		{"schedule", `"type":"message"`, agent.Unknown{Kind: agent.UnknownEntry, Name: "schedule/message"}},
	}
	for version, lay := range map[agenttest.Captures]func(testing.TB, string) agent.Input{captures: stage, newest: stageNewest} {
		for state, verdict := range version.Verdicts() {
			if verdict != "park" {
				continue
			}
			t.Run(state, func(t *testing.T) {
				agenttest.CheckMadeUpFooterItems(t, Agent{}, version.Screen(state), "← for agents")
				in := lay(t, state)
				s := Agent{}.Inspect(in)
				var want []agent.Unknown
				for _, tc := range madeUp {
					if !slices.Equal(s.Doubts, want) || s.ExitBySignal {
						t.Fatalf("doubts = %v, want %v, and no signal", s.Doubts, want)
					}
					appendTo(t, s.Transcript, line(in.Now, tc.kind, tc.payload))
					in.Memo, want = s.Memo, append(want, tc.want)
					s = Agent{}.Inspect(in)
				}
				if diff := cmp.Diff(want, s.Doubts); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestMadeUpRowBelowTheStatusLine(t *testing.T) {
	s := newest.Screen("idle")
	at := strings.LastIndex(strings.TrimSuffix(s.Text, "\n"), "\n")
	s.Text = s.Text[:at] + "\n  12 widgets" + s.Text[at:]
	if got, want := (Agent{}).ReadScreen(s).Unknown, (agent.Unknown{Kind: agent.UnknownFooter, Name: "N widgets"}); !slices.Equal(got, []agent.Unknown{want}) {
		t.Errorf("unknown = %v, want %v", got, want)
	}
}

// This session edited a file, ran a command, called an MCP tool and had a subagent.
func TestOrdinaryWorkLeavesNoDoubt(t *testing.T) {
	in := stageNewest(t, "subagent-ended")
	in.Now = in.Now.Add(settle)
	if s := (Agent{}).Inspect(in); len(s.Skips) > 0 || len(s.Doubts) > 0 {
		t.Errorf("skips = %v, doubts = %v", s.Skips, s.Doubts)
	}
}

func TestDoubtsEndWithTheirProcess(t *testing.T) {
	in := stageNewest(t, "resumed")
	before := Agent{}.Inspect(in)
	appendTo(t, before.Transcript, line(in.Tree[0].Started.Add(-time.Second), "response_item", `"type":"function_call","name":"remind"`))
	if s := (Agent{}).Inspect(in); len(s.Doubts) > 0 {
		t.Errorf("doubts = %v", s.Doubts)
	}
}

func TestToolsInAScript(t *testing.T) {
	const source = "// don't call tools.a()\nawait tools.b(\"tools.c(\\\" tools.d(\"); tools['e'] (`\ntools.f(`); mytools.g(); tools.h('tools.i("
	if got, want := toolsIn(source), []string{"b", "e", "h"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUnsaved(t *testing.T) {
	const torn = `{"timestamp":"2026-12-26T09:33:03.469Z","ordinal":14,"type":"event_msg","payl`
	numbered := func(at time.Time, ordinal string) string {
		return strings.Replace(event(at, `"type":"token_count"`), "{", `{"ordinal":`+ordinal+",", 1)
	}
	for name, tc := range map[string]struct {
		change func(path string, now time.Time)
		want   string
	}{
		"deleted":   {func(path string, _ time.Time) { agenttest.Must(0, os.Remove(path)) }, "unsaved"},
		"read-only": {func(path string, _ time.Time) { agenttest.Must(0, os.Chmod(path, 0o400)) }, "unsaved"},
		"replaced by a copy": {func(path string, _ time.Time) {
			agenttest.Write(t, path+".copy", string(agenttest.Must(os.ReadFile(path))))
			agenttest.Must(0, os.Rename(path+".copy", path))
		}, "unsaved"},
		"half a write":   {func(path string, _ time.Time) { appendTo(t, path, torn) }, "unsaved"},
		"a failed write": {func(path string, now time.Time) { agenttest.Must(0, os.Chtimes(path, now, now.Add(-time.Second))) }, "unsaved"},
		"written again":  {func(path string, now time.Time) { appendTo(t, path, torn+"\n"+numbered(now, "14")) }, "park"},
		"never written":  {func(path string, now time.Time) { appendTo(t, path, torn+"\n"+numbered(now, "15")) }, "unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			in := stageNewest(t, "resumed")
			before := Agent{}.Inspect(in)
			in.Now, in.Memo = in.Now.Add(time.Minute), before.Memo
			tc.change(before.Transcript, in.Now)
			if skips := (Agent{}).Inspect(in).Skips; agenttest.Verdict(skips) != tc.want {
				t.Errorf("got %v, want %s", skips, tc.want)
			}
		})
	}
}

// After a failed write Codex closes the rollout, and looks as if it had had no prompt.
func TestClosedRolloutIsUnsaved(t *testing.T) {
	for file, text := range map[string]string{"sessions/2026/12/26/rollout-now-ID.jsonl": "", "session_index.jsonl": `{"id":"ID","thread_name":"x"}` + "\n"} {
		t.Run(file, func(t *testing.T) {
			in := stageNewest(t, "fresh")
			c := Agent{}.Inspect(in).Conversation
			agenttest.Write(t, filepath.Join(c.Home, strings.Replace(file, "ID", c.ID, 1)), strings.Replace(text, "ID", c.ID, 1))
			if skips := (Agent{}).Inspect(in).Skips; agenttest.Verdict(skips) != "unsaved" {
				t.Errorf("got %v", skips)
			}
		})
	}
}

func TestEnterRunsOnlyTheBuiltInCommand(t *testing.T) {
	for _, state := range []string{"exit-typed", "exit-typed-24", "inline-exit-typed", "no-status-exit-typed"} {
		s := newest.Screen(state)
		if view := (Agent{}).ReadScreen(s); view.Input != exitCommand || !view.AtEnd || len(view.Skips) > 0 {
			t.Errorf("%s: %+v", state, view)
		}
		s.Text = strings.Replace(s.Text, "exit Codex", "my prompt", 1)
		if view := (Agent{}).ReadScreen(s); !view.Skips.Has(agent.Unreadable) {
			t.Errorf("%s, with another command selected: %+v", state, view)
		}
	}
}

func TestWhatAnMCPCallStartsIsWork(t *testing.T) {
	in := stage(t, "idle")
	in.Tree = append(in.Tree, agenttest.ServerWithChild(withoutLauncher(in.Tree)[0], in.Now)...)
	const call = `"type":"function_call","namespace":"mcp__ci","name":"build"`
	path := Agent{}.Inspect(in).Transcript
	appendTo(t, path, line(in.Now.AddDate(0, 0, -1), "response_item", call)) // an earlier process's
	s := Agent{}.Inspect(in)
	agenttest.CheckEarlyChild(t, s, in.Tree, false)

	appendTo(t, path, line(in.Now, "response_item", call)+line(in.Now.Add(time.Hour), "response_item", call))
	in.Memo = s.Memo
	agenttest.CheckEarlyChild(t, Agent{}.Inspect(in), in.Tree, true)
}
