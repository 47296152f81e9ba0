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
	"github.com/reaper/reaper/pkg/proctree"
)

// stage lays a state's files out in a new home and holds them open, so that the
// test process can stand for the TUI.
func stage(tb testing.TB, state string) agent.Input {
	tb.Helper()
	user := agenttest.Must(filepath.EvalSymlinks(tb.TempDir()))
	moved := func(file string) string { return strings.ReplaceAll(captures.Read(state, file), "/home/dev", user) }
	recorded := agenttest.Decode[struct {
		Now  time.Time
		Tree []proctree.Detail
		Open []struct {
			Path     string
			Modified time.Time
		}
	}](moved("process.json"))

	agenttest.Write(tb, filepath.Join(user, ".codex", "session_index.jsonl"), captures.Read("", "session_index.jsonl"))
	for _, open := range recorded.Open {
		path, text := filepath.Join(user, ".codex", open.Path), ""
		if m := rolloutPath.FindStringSubmatch(path); m != nil {
			text = moved(m[1] + ".jsonl")
		}
		agenttest.Write(tb, path, text)
		agenttest.Must(0, os.Chtimes(path, open.Modified, open.Modified))
		file := agenttest.Must(os.Open(path))
		tb.Cleanup(func() { agenttest.Must(0, file.Close()) })
	}
	tui, self := withoutLauncher(recorded.Tree)[0].PID, agenttest.Must(proctree.Lookup(os.Getpid())).ID
	for i := range recorded.Tree {
		p := &recorded.Tree[i]
		agenttest.Must(0, os.MkdirAll(p.Dir, 0o700))
		if p.PID == tui {
			p.ID = self
		} else if p.Parent == tui {
			p.Parent = self.PID
		}
	}
	return agent.Input{Tree: recorded.Tree, Now: recorded.Now}
}

func appendTo(tb testing.TB, path, text string) {
	tb.Helper()
	agenttest.Write(tb, path, string(agenttest.Must(os.ReadFile(path)))+text)
}

func event(at time.Time, payload string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{%s}}`+"\n", at.Format(time.RFC3339Nano), payload)
}

func TestInspectIdle(t *testing.T) {
	in := stage(t, "idle")
	s := Agent{}.Inspect(in)
	text := string(agenttest.Must(os.ReadFile(s.Transcript)))
	lines := slices.Collect(strings.Lines(text))
	first, last := agenttest.Decode[entry](lines[0]), agenttest.Decode[entry](lines[len(lines)-1])
	if s.ID != first.Payload.ID || filepath.Base(s.Home) != ".codex" || s.Title != "Mock title" || s.Version != "0.169.0" {
		t.Errorf("got %+v", s)
	}
	if !s.LastActive.Equal(last.Timestamp) || int(s.End) != len(text) {
		t.Errorf("last active %v at %d, want %v at %d", s.LastActive, s.End, last.Timestamp, len(text))
	}
	if s.FinalReply != "" || s.Unfinished == "" {
		t.Error("its window could be closed")
	}
}

// The screen is left out: these must be refused by their files and processes alone.
func TestInspectNowAndLater(t *testing.T) {
	for _, tc := range []struct{ state, now, later, asCaller string }{
		{"idle", "park", "park", "park"},
		{"busy", "busy", "busy", "park"},
		{"approval", "busy", "busy", "park"},
		{"background-terminal", "child", "child", "child"},
		{"code-cell-running", "background", "background", "background"},
		{"subagent-running", "background", "background", "background"},
		{"subagent-ended", "background", "park", "background"},
		{"goal-paused", "park", "park", "park"},
		{"after-new", "unreadable", "unreadable", "unreadable"},
	} {
		t.Run(tc.state, func(t *testing.T) {
			now := stage(t, tc.state)
			later, caller := now, now
			later.Now, caller.Caller = now.Now.Add(settle), true
			var got []string
			for _, in := range []agent.Input{now, later, caller} {
				got = append(got, agenttest.Verdict(Agent{}.Inspect(in).Skips))
			}
			if diff := cmp.Diff([]string{tc.now, tc.later, tc.asCaller}, got); diff != "" {
				t.Errorf("now, a minute later, as the caller (-want +got):\n%s", diff)
			}
		})
	}
}

func TestGoalBetweenTurns(t *testing.T) {
	in := stage(t, "idle")
	path := Agent{}.Inspect(in).Transcript
	turn := func(trigger string) {
		appendTo(t, path, event(in.Now, `"type":"task_started","turn_id":"t","turn_attribution":{"turn_trigger":"`+trigger+`"}`)+
			event(in.Now, `"type":"task_complete","turn_id":"t"`))
	}
	expect := func(when, want string) {
		t.Helper()
		if got := agenttest.Verdict(Agent{}.Inspect(in).Skips); got != want {
			t.Errorf("%s: %s, want %s", when, got, want)
		}
	}
	turn("goal")
	expect("after a goal's turn", "busy")
	turn("user")
	expect("after a prompt between a goal's turns", "busy")
	in.Caller = true
	expect("as the caller", "background")
	in.Caller, in.Now = false, in.Now.Add(settle)
	expect("once it has rested", "park")
	turn("user")
	expect("after a later prompt", "park")
}

func TestQueue(t *testing.T) {
	in := stage(t, "idle")
	s := Agent{}.Inspect(in)
	log := filepath.Join(s.Home, "queue_1.sqlite-wal")
	for _, tc := range []struct {
		thread string
		age    time.Duration
		want   string
	}{{s.ID, time.Second, "busy"}, {s.ID, settle, "park"}, {"another", time.Second, "park"}} {
		agenttest.Write(t, log, "\x00\x01"+tc.thread+"\x00")
		agenttest.Must(0, os.Chtimes(log, time.Time{}, in.Now.Add(-tc.age)))
		if got := agenttest.Verdict(Agent{}.Inspect(in).Skips); got != tc.want {
			t.Errorf("%+v: %s", tc, got)
		}
	}
}

func TestChangedRollout(t *testing.T) {
	const start = `"type":"task_started","turn_id":"t"`
	for name, tc := range map[string]struct {
		change func(text string, now time.Time) string
		want   string
	}{
		"a new turn": {func(s string, now time.Time) string { return s + event(now, start) }, "busy"},
		"the end of another turn": {func(s string, now time.Time) string {
			return s + event(now, start) + event(now, `"type":"turn_aborted","turn_id":"earlier"`)
		}, "busy"},
		"a new kind of entry": {func(s string, now time.Time) string { return s + event(now, `"type":"novel","output":{}`) }, "park"},
		"a damaged line":      {func(s string, _ time.Time) string { return s + "{\"time\n" }, "unreadable"},
		"renamed turns":       {func(s string, _ time.Time) string { return strings.ReplaceAll(s, "task_", "job_") }, "unreadable"},
		"emptied":             {func(string, time.Time) string { return "" }, "unreadable"},
		"another thread's":    {func(s string, _ time.Time) string { return strings.ReplaceAll(s, `"id":"0`, `"id":"1`) }, "unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			in := stage(t, "idle")
			before := Agent{}.Inspect(in)
			agenttest.Write(t, before.Transcript, tc.change(string(agenttest.Must(os.ReadFile(before.Transcript))), in.Now))
			afresh := Agent{}.Inspect(in)
			if got := agenttest.Verdict(afresh.Skips); got != tc.want {
				t.Errorf("verdict = %s, want %s: %v", got, tc.want, afresh.Skips)
			}
			in.Memo = before.Memo
			if diff := cmp.Diff(afresh, Agent{}.Inspect(in)); diff != "" {
				t.Errorf("the memo changed the answer:\n%s", diff)
			}
		})
	}
}

func TestRemovedRolloutIsNotParked(t *testing.T) {
	in := stage(t, "idle")
	agenttest.Must(0, os.Remove(Agent{}.Inspect(in).Transcript))
	if s := (Agent{}).Inspect(in); len(s.Skips) == 0 {
		t.Error("there is nothing to resume from, and no objection")
	}
}

func TestDaemon(t *testing.T) {
	in := stage(t, "daemon")
	var roles []agent.Role
	for _, p := range in.Tree {
		roles = append(roles, Agent{}.Identify(p))
	}
	if want := []agent.Role{agent.Interactive, agent.Interactive, agent.Service, agent.Stranger}; !slices.Equal(roles, want) {
		t.Fatalf("launcher, TUI, daemon and MCP server are %v, want %v", roles, want)
	}
	if tui := (Agent{}).Inspect(in); !strings.Contains(tui.Skips[0].Detail, "codex --no-daemon") {
		t.Errorf("the TUI's skip gives no remedy: %v", tui.Skips)
	}
	in.Tree = in.Tree[2:]
	if daemon := (Agent{}).Inspect(in); daemon.Title == "" || agenttest.Verdict(daemon.Skips) != "unsupported" {
		t.Errorf("the daemon is %+v", daemon)
	}
}

// The test binary's name begins with "codex", so it passes for one.
func TestHolders(t *testing.T) {
	in := stage(t, "idle")
	c := Agent{}.Inspect(in).Conversation
	if got := agenttest.Must(Agent{}.Holders(c)); !slices.Contains(got, in.Tree[0].ID) {
		t.Errorf("holders = %v, want %v", got, in.Tree[0].ID)
	}
	c.ID = "00000000-0000-0000-0000-000000000000"
	if got := agenttest.Must(Agent{}.Holders(c)); len(got) != 0 {
		t.Errorf("holders of an unknown thread = %v", got)
	}
}

func TestSources(t *testing.T) {
	in := stage(t, "idle")
	appendTo(t, Agent{}.Inspect(in).Transcript, "nonsense\n")
	var got []string
	for _, source := range (Agent{}).Sources(in) {
		agenttest.Must(os.Stat(source.Path))
		got = append(got, fmt.Sprint(source.Name, source.Fields, source.Problem != ""))
	}
	want := []string{"thread lock[] false", "rollout[cli_version cwd session_meta task_complete task_started] true", "index[thread_name] false"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoThreadToResume(t *testing.T) {
	tui := func(id proctree.ID, args ...string) []proctree.Detail {
		return []proctree.Detail{{Process: proctree.Process{ID: id}, Argv: append([]string{"codex"}, args...)}}
	}
	self := agenttest.Must(proctree.Lookup(os.Getpid())).ID
	for name, tc := range map[string]struct {
		tree []proctree.Detail
		want string
	}{
		"no process":      {nil, "unreadable"},
		"one that's gone": {tui(proctree.ID{PID: self.PID}, noDaemon), "unreadable"},
		"none opened yet": {tui(self, noDaemon), "no-conversation"},
		"a remote one":    {tui(self, "--remote", "ws://host"), "unsupported"},
	} {
		if got := (Agent{}).Inspect(agent.Input{Tree: tc.tree}).Skips; agenttest.Verdict(got) != tc.want {
			t.Errorf("%s: got %v, want %s", name, got, tc.want)
		}
	}
	var skips agent.Skips
	if chooseMain([]thread{{rollout: rollout{Parent: "p"}}}, &skips); !skips.Has(agent.Unreadable) {
		t.Errorf("only a subagent's: got %v", skips)
	}
}
