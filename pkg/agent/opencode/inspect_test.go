package opencode

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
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

// stage lays out what the plugin wrote in a state, under a new home.
func stage(tb testing.TB, state string) agent.Input {
	tb.Helper()
	in := agenttest.Decode[agent.Input](captures.Read(state, "process.json"))
	p := &in.Tree[0]
	p.Dir = tb.TempDir()
	p.Env = []string{"HOME=" + p.Dir}
	text := captures.Read(state, "report.json")
	agenttest.Write(tb, reportPath(*p), text)
	if id := agenttest.Decode[report](text).Session.ID; id != "" {
		agenttest.Write(tb, historyPath(agent.Conversation{ID: id, Home: home(*p)}), captures.Read(state, "history.json"))
	}
	return in
}

func TestInspectIdle(t *testing.T) {
	in := stage(t, "idle")
	const id = "ses_d52af2eb6ffem7qq6U6BOcbH7D"
	dir := in.Tree[0].Dir
	want := agent.Session{
		Conversation: agent.Conversation{ID: id, Home: filepath.Join(dir, ".local/state/opencode")},
		Title:        "Mock title",
		Version:      "1.18.33",
		LastActive:   time.UnixMilli(1798204101381),
		End:          1798204101209,
		Launch:       agent.Launch{Dir: dir, Resume: []string{"opencode", "-s", id}, Fresh: []string{"opencode", "--prompt"}},
		Servers:      []proctree.ID{in.Tree[1].ID},
		Doubts:       []agent.Unknown{olderPlugin},
		Unfinished:   "reaper does not close opencode's windows",
	}
	if diff := cmp.Diff(want, Agent{}.Inspect(in)); diff != "" {
		t.Error(diff)
	}

	// What reaper types must look neither like a draft nor like activity.
	agenttest.Write(t, reportPath(in.Tree[0]), captures.Read("exit-typed", "report.json"))
	if diff := cmp.Diff(want, Agent{}.Inspect(in)); diff != "" {
		t.Errorf("with /exit typed:\n%s", diff)
	}
}

func TestInspectWithoutTheScreen(t *testing.T) {
	for state, want := range map[string][2]string{ // and as the caller
		"busy":               {"busy", "park"},
		"retrying":           {"busy", "park"},
		"subagent-running":   {"busy", "background"},
		"other-session-busy": {"background", "background"},
		"approval":           {"dialog", "dialog"},
		"question":           {"dialog", "dialog"},
		"picker":             {"dialog", "dialog"},
		"subagent-on-screen": {"dialog", "dialog"},
	} {
		in := stage(t, state)
		got := [2]string{agenttest.Verdict(Agent{}.Inspect(in).Skips)}
		in.Caller = true
		if got[1] = agenttest.Verdict(Agent{}.Inspect(in).Skips); got != want {
			t.Errorf("%s: %v, want %v", state, got, want)
		}
	}
}

func TestReportsThatCannotBeUsed(t *testing.T) {
	edit := func(old, replacement string) func(*agent.Input) {
		return func(in *agent.Input) {
			agenttest.Write(t, reportPath(in.Tree[0]), strings.Replace(captures.Read("idle", "report.json"), old, replacement, 1))
		}
	}
	for name, tc := range map[string]struct {
		change          func(*agent.Input)
		verdict, detail string
	}{
		"no plugin":      {func(in *agent.Input) { in.Tree[0].PID++ }, "unsupported", "`reaper plugin install opencode` and restart"},
		"a reused pid":   {func(in *agent.Input) { in.Tree[0].Started = in.Now.Add(time.Minute) }, "unsupported", "plugin install"},
		"stale":          {func(in *agent.Input) { in.Now = in.Now.Add(staleAfter) }, "unreadable", "stale"},
		"clock set back": {func(in *agent.Input) { in.Now = in.Now.Add(-time.Hour) }, "unreadable", "stale"},
		"stopped":        {func(in *agent.Input) { in.Now, in.Tree[0].Stopped = in.Now.Add(time.Hour), true }, "suspended", "stopped"},
		"newer":          {edit(`"format":1`, `"format":2`), "unreadable", "another version"},
		"cut short":      {edit(`}`, ``), "unreadable", "JSON"},
		"no busy list":   {edit(`"busy":[],`, ``), "unreadable", "leaves out"},
		"a strange id":   {edit(`ses_`, `../`), "unreadable", "session id"},
		"failed":         {edit(`"view"`, `"error":"TypeError","x"`), "unreadable", "TypeError"},
	} {
		in := stage(t, "idle")
		tc.change(&in)
		skips := Agent{}.Inspect(in).Skips
		if agenttest.Verdict(skips) != tc.verdict || !strings.Contains(skips[0].Detail, tc.detail) {
			t.Errorf("%s: %v, want %s with %q", name, skips, tc.verdict, tc.detail)
		}
		if sources := (Agent{}).Sources(in); sources[0].Problem == "" {
			t.Errorf("%s: Sources sees no problem", name)
		}
	}
}

func TestSources(t *testing.T) {
	sources := Agent{}.Sources(stage(t, "idle"))
	if len(sources) != 2 || slices.ContainsFunc(sources, func(s agent.Source) bool { return s.Problem != "" }) {
		t.Errorf("got %+v", sources)
	}
}

func TestHistoryOutlivesTheReport(t *testing.T) {
	earlier := Agent{}.Inspect(stage(t, "idle")).End
	in := stage(t, "compacted")
	s := Agent{}.Inspect(in)
	agenttest.Must(0, os.Remove(reportPath(in.Tree[0])))

	all := agenttest.Must(Agent{}.History(s.Conversation, 0))
	if all.Opening != "hello one" || all.Summary != "Mock title" || len(all.Turns) != 8 || all.End != s.End ||
		!slices.Equal(all.Todos, []string{"fix the bug"}) {
		t.Errorf("from the start: %+v", all)
	}
	since := agenttest.Must(Agent{}.History(s.Conversation, earlier))
	if !slices.Equal(since.Turns, all.Turns[4:]) || since.Opening != all.Turns[4].Text {
		t.Errorf("from the second reply: %+v", since)
	}
	if none := agenttest.Must(Agent{}.History(s.Conversation, s.End)); none.Entries != 0 || none.Opening != "" || none.End != s.End {
		t.Errorf("from the end: %+v", none)
	}
}

func TestHolds(t *testing.T) {
	p := stage(t, "other-session-busy").Tree[0]
	r := agenttest.Must(readReport(p))
	p.Argv = []string{"opencode", "-s", "ses_left"}
	if !holds(p, r.Session.ID) || !holds(p, r.Busy[0]) || holds(p, "ses_left") {
		t.Error("with a report, it holds what is on screen or busy, whatever its arguments")
	}
	p.PID++
	if !holds(p, "ses_left") || holds(p, r.Session.ID) {
		t.Error("without one, it holds what its arguments name")
	}
}

// The test binary's name has "opencode" in it, so a copy of it passes for one.
func TestHolders(t *testing.T) {
	if os.Getenv("STAND_IN") != "" {
		fmt.Println("ready")
		agenttest.Must(io.ReadAll(os.Stdin))
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestHolders$")
	child.Env = []string{"STAND_IN=1", "XDG_STATE_HOME=" + dir}
	stdin, stdout := agenttest.Must(child.StdinPipe()), agenttest.Must(child.StdoutPipe())
	agenttest.Must(0, child.Start())
	defer func() { agenttest.Must(0, errors.Join(stdin.Close(), child.Wait())) }()
	agenttest.Must(stdout.Read(make([]byte, 1)))

	p := proctree.Describe(agenttest.Must(proctree.Lookup(child.Process.Pid)))
	id := fmt.Sprintf("ses_%026d", p.PID)
	agenttest.Write(t, reportPath(p), fmt.Sprintf(`{"format":1,"at":%d,"view":"session","session":{"id":%q},"busy":[]}`, time.Now().UnixMilli(), id))
	if got := agenttest.Must(Agent{}.Holders(agent.Conversation{ID: id})); !slices.Equal(got, []proctree.ID{p.ID}) {
		t.Errorf("holders = %v, want %v", got, p.ID)
	}
}

func FuzzPluginFiles(f *testing.F) {
	for _, state := range []string{"idle", "compacted", "approval", "background-subagent"} {
		f.Add(captures.Read(state, "report.json"), captures.Read(state, "history.json"))
	}
	f.Fuzz(func(t *testing.T, reportText, historyText string) {
		in := stage(t, "idle")
		c := Agent{}.Inspect(in).Conversation
		agenttest.Write(t, reportPath(in.Tree[0]), reportText)
		agenttest.Write(t, historyPath(c), historyText)
		if s := (Agent{}).Inspect(in); len(s.Skips) == 0 {
			if r := agenttest.Decode[report](reportText); len(r.Busy) > 0 || r.Dialog != "" || !sessionID.MatchString(s.ID) {
				t.Errorf("would park %+v", r)
			}
		}
		if h, err := (Agent{}).History(c, 1); err == nil && (h.End < 1 || len(h.Turns) > h.Entries) {
			t.Errorf("history = %+v", h)
		}
	})
}

func TestNothingToComeBackTo(t *testing.T) {
	for want, change := range map[string]func(*agent.Input){
		"unreadable":      func(in *agent.Input) { in.Tree = nil },
		"no-conversation": func(in *agent.Input) { in.Tree[0].Env = append(in.Tree[0].Env, "OPENCODE_DB=:memory:") },
		"missing-file":    func(in *agent.Input) { in.Tree[0].Dir += "/gone" },
	} {
		in := stage(t, "idle")
		if change(&in); agenttest.Verdict(Agent{}.Inspect(in).Skips) != want {
			t.Errorf("got %v, want %s", Agent{}.Inspect(in).Skips, want)
		}
	}
}
