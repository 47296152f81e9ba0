package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

const (
	day    = 24 * time.Hour
	idleID = "160a97d0-2f99-4608-a2d6-ef640f44f6ab"
)

// began is when the process of the "idle" capture started.
var began = time.UnixMilli(1798195768992).UTC()

func line(at time.Duration, format string, args ...any) string {
	return fmt.Sprintf(`{%s,"timestamp":%q,"sessionId":%q}`+"\n", fmt.Sprintf(format, args...), began.Add(at).Format(time.RFC3339Nano), idleID)
}

// quoted leaves angle brackets as they are, as JavaScript does.
func quoted(text string) []byte {
	data, _ := json.Marshal(text)
	return []byte(strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(data)))
}

func said(at time.Duration, text string) string {
	return line(at, `"type":"user","message":{"content":%s}`, quoted(text))
}

func replied(at time.Duration, text string) string {
	return line(at, `"message":{"model":"claude-opus-5","content":[{"type":"text","text":%s}],"stop_reason":"end_turn"},"type":"assistant"`, quoted(text))
}

func called(at time.Duration, tool, result string, args ...any) string {
	return line(at, `"message":{"model":"claude-opus-5","content":[{"type":"tool_use","id":"t","name":%q}]},"type":"assistant"`, tool) +
		line(at, `"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]},"toolUseResult":`+result, args...)
}

// told is called, with text for the model.
func told(at time.Duration, tool, text, result string) string {
	return strings.Replace(called(at, tool, "%s", result), `"tool_use_id":"t"`, `"tool_use_id":"t","content":`+string(quoted(text)), 1)
}

const movedText = `MCP tool "ci/build" is still running after 120s. It was moved to the background as task k1 and keeps running`

func backgroundCall(at time.Duration) string { return told(at, "mcp__ci__build", movedText, "[]") }

func taskOver(at time.Duration, id string) string {
	return said(at, "<task-notification>\n<task-id>"+id+"</task-id>\n<status>completed</status>")
}

func informed(at time.Duration, text string) string {
	return line(at, `"type":"system","subtype":"informational","content":%s`, quoted(text))
}

func goal(met bool) string {
	return line(0, `"attachment":{"type":"goal_status","met":%t},"type":"attachment"`, met)
}

func cron(at, first time.Duration, recurring bool) string {
	return called(at, "CronCreate", `{"id":"j","recurring":%t,"nextFireAt":%d.5,"maxAgeMs":%d}`,
		recurring, began.Add(first).UnixMilli(), (7 * day).Milliseconds())
}

func wakeup(at, due time.Duration) string {
	return called(at, "ScheduleWakeup", `{"scheduledFor":%d}`, began.Add(due).UnixMilli())
}

func fired(at time.Duration, id, kind string) string {
	return line(at, `"type":"system","subtype":"scheduled_task_fire","taskId":%q,"taskKind":%q`, id, kind)
}

func exited(at time.Duration) string {
	return said(at, "<local-command-caveat>…") + said(at, "<command-name>/exit</command-name>") + said(at, "<local-command-stdout>Bye")
}

// session is the "idle" capture, with a transcript and a clock that tests set.
type session struct {
	capture
	tb   testing.TB
	path string
}

func newSession(tb testing.TB, transcript string) *session {
	tb.Helper()
	c := load(tb, "idle")
	s := &session{capture: c, tb: tb, path: c.inspect().Transcript}
	agenttest.Write(tb, s.path, transcript)
	return s
}

func (s *session) add(text string) {
	file, err := os.OpenFile(s.path, os.O_APPEND|os.O_WRONLY, 0)
	check(s.tb, err)
	_, err = file.WriteString(text)
	check(s.tb, err)
	check(s.tb, file.Close())
}

func (s *session) editRegistry(oldNew ...string) {
	path := registryPath(defaultHome(s.home), s.input.Tree[0].PID)
	text, err := os.ReadFile(path)
	check(s.tb, err)
	agenttest.Write(s.tb, path, strings.NewReplacer(oldNew...).Replace(string(text)))
}

// look inspects the session as the daemon does, with the last look's memo.
func (s *session) look(now time.Duration) agent.Session {
	s.input.Now = began.Add(now)
	seen := s.inspect()
	s.input.Memo = seen.Memo
	return seen
}

// filler is at least size bytes of ordinary turns.
func filler(at time.Duration, size int) string {
	code := quoted(strings.Repeat("\tif err := Run(ctx, \"name\"); err != nil { return <T>(Status, err) }\n", 60))
	one := said(at, "go on") + called(at, "Read", `{"file":%s}`, code) + `{"type":"api-request-blob","message":` + string(code) + "}\n" + replied(at, "Done.")
	return strings.Repeat(one, size/len(one)+1)
}

func TestVerdictsFromTheTranscript(t *testing.T) {
	const hour, minute = time.Hour, time.Minute
	huge := quoted(strings.Repeat("x", 20<<20))
	for name, test := range map[string]struct {
		entries string
		now     time.Duration
		want    string
	}{
		"recurring job":                  {cron(0, hour, true), 6 * day, "scheduled"},
		"job that lives for 30 days":     {called(0, "CronCreate", `{"id":"j","maxAgeMs":2592000000}`) + fired(8*day, "j", ""), 9 * day, "scheduled"},
		"job with no stated lifetime":    {called(0, "CronCreate", `{"id":"j"}`), 90 * day, "scheduled"},
		"job with a lifetime in words":   {told(0, "CronCreate", "Auto-expires after 3 days.", `{"id":"j"}`), 4 * day, "park"},
		"MCP call in the background":     {backgroundCall(0), day, "background"},
		"MCP call that has ended":        {backgroundCall(0) + taskOver(0, "k1"), 0, "park"},
		"MCP call of an earlier process": {backgroundCall(-hour), 0, "park"},
		"file that tells of an MCP call": {told(0, "Read", "1\t"+movedText, "{}"), 0, "park"},
		"monitor with no child":          {called(0, "Monitor", `{"taskId":"m","persistent":true}`), day, "background"},
		"monitor that has expired":       {called(0, "Monitor", `{"taskId":"m","timeoutMs":1000}`), hour, "park"},
		"workflow":                       {called(0, "Workflow", `{"status":"async_launched","taskId":"w"}`), day, "background"},
		"goal":                           {goal(false), day, "scheduled"},
		"goal that was met":              {goal(false) + goal(true), 0, "park"},
		"goal that waits for the user":   {goal(false) + informed(0, "Goal paused · a hook ended the turn"), 0, "park"},
		"job of an earlier process":      {cron(-day, hour, true), hour, "scheduled"},
		"expired job":                    {cron(0, hour, true), 8 * day, "park"},
		"job that expired when parked":   {cron(-8*day, 20*day, true), hour, "park"},
		"job with its last run to go":    {cron(0, 5*day, true) + fired(5*day, "j", ""), 9 * day, "scheduled"},
		"job after its last run":         {cron(0, 5*day, true) + fired(8*day, "j", ""), 9 * day, "park"},
		"deleted job":                    {cron(0, hour, true) + called(0, "CronDelete", `{"id":"j"}`), hour, "park"},
		"job that was not deleted":       {cron(0, hour, true) + called(0, "CronDelete", `"Error"`), hour, "scheduled"},
		"job that is no longer listed":   {cron(0, hour, true) + called(0, "CronList", `{"jobs":[]}`), hour, "park"},
		"one-shot months away":           {cron(0, 90*day, false), 30 * day, "scheduled"},
		"fired one-shot":                 {cron(0, hour, false) + fired(hour, "j", ""), hour, "park"},
		"missed one-shot":                {cron(-day, -hour, false), 0, "park"},
		"wakeup just overdue":            {wakeup(0, hour), hour + minute, "scheduled"},
		"wakeup long overdue":            {wakeup(0, hour), hour + 2*minute, "park"},
		"fired wakeup":                   {wakeup(0, hour) + fired(hour, "w", "loop"), hour, "park"},
		"wakeup, and a job fired":        {wakeup(0, hour) + fired(hour, "j", ""), hour, "scheduled"},
		"stopped wakeup":                 {wakeup(0, hour) + called(0, "ScheduleWakeup", `{"scheduledFor":0}`), 0, "park"},
		"wakeup of an earlier process":   {wakeup(-minute, 2*hour), 0, "park"},
		"job on a 20 MB line":            {called(0, "CronCreate", `{"prompt":%s,"id":"j"}`, huge), 0, "scheduled"},
		"an entry of a new type":         {line(0, `"message":7,"content":{},"type":"novel"`) + `{"type":"novel","timestamp":3}` + "\n\n", 0, "park"},
		"a line torn by a crash":         {`{"type":"user","mess` + "\n", 0, "park"},
		"a torn job":                     {`{"type":"user","toolUseResult":{"humanSchedule` + "\n", 0, "unreadable"},
		"job of a new shape":             {called(0, "CronCreate", `{"job":{"id":"j"}}`), 0, "unreadable"},
		"wakeup of a new shape":          {called(0, "ScheduleWakeup", `{"scheduledFor":"soon"}`), 0, "unreadable"},
	} {
		for _, after := range []int{0, 2 * tailBytes} {
			s := newSession(t, said(-30*day, "hello")+filler(-30*day, 0)+test.entries+filler(0, after))
			if got := s.look(test.now).Skips; agenttest.Verdict(got) != test.want {
				t.Errorf("%s, %d bytes from the end: got %v, want %s", name, after, got, test.want)
			}
		}
	}
}

func TestUnknownShapesAreUnreadable(t *testing.T) {
	for _, entry := range []string{
		"not JSON\n", "[]\n", line(0, `"kind":"user"`), line(0, `"type":"user"`),
		line(0, `"message":{"content":{"text":"secret"}},"type":"assistant"`),
		`{"type":"user","message":{"content":"secret"}}` + "\n",
		`{"timestamp":12,"type":"user","message":{"content":"secret"}}` + "\n",
		line(0, `"type":"user","list":[%s0]`, strings.Repeat("0,", 3<<20)),
	} {
		got := newSession(t, filler(0, 0)+entry).look(0)
		if agenttest.Verdict(got.Skips) != "unreadable" || got.FinalReply != "" || strings.Contains(got.Skips[0].Detail, "secret") {
			t.Errorf("%.80s: got %v and the reply %q", entry, got.Skips, got.FinalReply)
		}
	}
	for _, edit := range [][]string{{`"idle"`, `"dozing"`}, {`"status"`, `"state"`}, {`"idle"`, `{}`}, {idleID, "../x"}, {"}", ""}} {
		s := newSession(t, filler(0, 0))
		if s.editRegistry(edit...); agenttest.Verdict(s.look(0).Skips) != "unreadable" {
			t.Errorf("registry with %q: got %v", edit, s.look(0).Skips)
		}
	}
	s := newSession(t, filler(0, 0))
	check(t, os.Truncate(s.path, jsonl.MaxFile+1))
	if got := s.look(0).Skips; agenttest.Verdict(got) != "unreadable" {
		t.Errorf("past the limit: got %v", got)
	}
}

func TestRepeatLooksFollowTheFile(t *testing.T) {
	job := cron(0, time.Hour, true)
	s := newSession(t, filler(0, 0)+job[:len(job)-9])
	expect := func(step, want string) {
		t.Helper()
		if got := s.look(0).Skips; agenttest.Verdict(got) != want {
			t.Errorf("%s: got %v, want %s", step, got, want)
		}
	}
	expect("half written", "unsaved")
	s.add(job[len(job)-9:] + filler(0, 0))
	expect("completed", "scheduled")

	// Only a look that read old bytes again could see this.
	text, err := os.ReadFile(s.path)
	check(t, err)
	agenttest.Write(t, s.path, strings.ReplaceAll(string(text), "CronCreate", "CronDelete"))
	expect("changed in the middle", "scheduled")

	agenttest.Write(t, s.path, filler(0, 0))
	expect("shrunk", "park")
	agenttest.Write(t, s.path, job+filler(0, 0))
	expect("replaced", "scheduled")
	s.input.Memo = json.RawMessage(`{"version":1,"digest":7`)
	expect("with a damaged memo", "scheduled")
	check(t, os.Remove(s.path))
	expect("removed", "no-conversation")
}

func TestFirstReadDoesNotHoldLongLines(t *testing.T) {
	s := newSession(t, filler(0, 0)+called(time.Hour, "Read", "%s", quoted(strings.Repeat("x", 20<<20))))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := s.look(0)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 5<<20 || !got.LastActive.Equal(began.Add(time.Hour)) {
		t.Errorf("allocated %d bytes, and found activity at %s", used, got.LastActive)
	}
}

func TestLastActive(t *testing.T) {
	s := newSession(t, said(2*time.Hour, "hello")+replied(time.Hour, "Hello."))
	first := s.look(0)
	expect := func(step string, want time.Duration) {
		t.Helper()
		if got := s.look(0); got.LastActive.Sub(began) != want || got.End != first.End || got.FinalReply != "Hello." {
			t.Errorf("%s: active at %s, up to %d, with the reply %q", step, got.LastActive.Sub(began), got.End, got.FinalReply)
		}
	}
	expect("entries out of order", 2*time.Hour)
	s.add(line(3*time.Hour, `"type":"system","subtype":"away_summary"`) + exited(4*time.Hour))
	s.editRegistry("1798195770266", fmt.Sprint(began.Add(4*time.Hour).UnixMilli()))
	expect("a recap and a cancelled /exit", 2*time.Hour)
	s.editRegistry(fmt.Sprint(began.Add(4*time.Hour).UnixMilli()), fmt.Sprint(began.Add(5*time.Hour).UnixMilli()))
	expect("a change of status", 5*time.Hour)
	agenttest.Write(t, filepath.Join(subagentsDir(s.path), "workflows/run/agent-a.jsonl"), replied(6*time.Hour, strings.Repeat("x", 3*tailBytes)))
	expect("a subagent", 6*time.Hour)
}

func TestUnfinishedTurns(t *testing.T) {
	call, _, _ := strings.Cut(called(0, "Bash", "{}"), "\n")
	for name, entries := range map[string]string{
		"unanswered call": call + "\n" + replied(0, "Done."),
		"stop hook":       replied(0, "Done.") + line(0, `"type":"system","subtype":"stop_hook_summary","hookErrors":["no"]`),
		"shell command":   replied(0, "Done.") + said(0, "<bash-input>ls</bash-input>"),
		"long reply":      replied(0, strings.Repeat("x", maxReply+1)),
		"half a line":     replied(0, "Done.") + `{"type":"us`,
	} {
		if got := newSession(t, said(0, "hello")+entries).look(0); got.FinalReply != "" || got.Unfinished == "" {
			t.Errorf("%s: got the reply %.20q", name, got.FinalReply)
		}
	}
}

func TestWorktreeThatMayHideWork(t *testing.T) {
	const inside = `{"type":"worktree-state","worktreeSession":{}}` + "\n"
	older := filler(-day, 0)
	for name, test := range map[string]struct{ args, entries, want string }{
		"plain":            {"", filler(0, 0), "park"},
		"cleared":          {"", said(0, "<command-name>/clear</command-name>"), "worktree"},
		"cleared and left": {"", said(0, "<command-name>/clear</command-name>") + `{"type":"worktree-state","worktreeSession":null}` + "\n", "park"},
		"cleared long ago": {"--resume " + idleID, said(-day, "<command-name>/clear</command-name>"), "park"},
		"continued":        {"-c", older, "park"},
		"resumed inside":   {"", older, "worktree"},
		"resumed and used": {"-c", older + line(0, `"type":"assistant","message":{"content":"Hi"},"session_id":"other"`), "worktree"},
		"left and resumed": {"", filler(0, 0) + line(0, `"type":"cost-state","startTime":%d,"totalDuration":60000`, began.UnixMilli()), "worktree"},
	} {
		s := newSession(t, inside+test.entries)
		s.input.Tree[0].Argv = strings.Fields("claude " + test.args)
		if got := s.look(0).Skips; agenttest.Verdict(got) != test.want {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}

func TestMemoRemembersASwitch(t *testing.T) {
	s := newSession(t, filler(0, 0))
	s.editRegistry(idleID, "other")
	s.look(0)
	s.editRegistry("other", idleID)
	if s.look(0); !s.look(0).MayHideWork {
		t.Error("the earlier conversation was forgotten")
	}
}

func TestHistory(t *testing.T) {
	early := said(0, "<command-name>/clear</command-name>") + said(0, "fix the login") +
		called(0, "TodoWrite", `{"newTodos":[{"content":"old","status":"completed"},{"content":"test","status":"pending"}]}`) +
		called(0, "TaskCreate", `{"task":{"id":"1","subject":"build"}}`) + called(0, "TaskCreate", `{"task":{"id":"2","subject":"ship"}}`) +
		replied(0, "Started.")
	late := line(0, `"type":"user","isCompactSummary":true,"message":{"content":"So far."}`) +
		line(0, `"type":"user","isMeta":true,"message":{"content":"reminder"}`) +
		said(0, "<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>12</command-args>") +
		line(0, `"attachment":{"type":"queued_command","commandMode":"prompt","prompt":"and hurry"},"type":"attachment"`) +
		called(0, "TaskUpdate", `{"taskId":"1","statusChange":{"to":"completed"}}`) + said(0, "[Request interrupted by user]")
	seen := newSession(t, early+late+exited(0)).look(0)
	turns := []agent.Turn{{FromUser: true, Text: "fix the login"}, {Text: "Started."}, {FromUser: true, Text: "/review 12"}, {FromUser: true, Text: "and hurry"}}
	todos := []string{"test", "ship"}
	for from, want := range map[agent.Cursor]agent.History{
		0:                        {Opening: "fix the login", Summary: "So far.", Turns: turns, Todos: todos, Entries: 15, End: seen.End},
		agent.Cursor(len(early)): {Opening: "/review 12", Summary: "So far.", Turns: turns[2:], Entries: 6, End: seen.End},
		seen.End:                 {End: seen.End},
	} {
		got, err := Agent{}.History(seen.Conversation, from)
		check(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("from %d (-want +got):\n%s", from, diff)
		}
	}
}

func TestHistoryKeepsTheNewestTurns(t *testing.T) {
	s := newSession(t, said(0, "first")+strings.Repeat(replied(0, strings.Repeat("é", maxTurn)), 20)+replied(0, "last"))
	got, err := Agent{}.History(agent.Conversation{Transcript: s.path}, 0)
	check(t, err)
	if got.Opening != "first" || len(got.Turns) != maxHistory/maxTurn || got.Turns[len(got.Turns)-1].Text != "last" {
		t.Errorf("got %d turns, opening with %q", len(got.Turns), got.Opening)
	}
}

func FuzzReadingInTwoStepsChangesNothing(f *testing.F) {
	for _, name := range []string{"cron-deleted", "bg-agent-ended", "wakeup-fired", "after-compact", "worktree"} {
		f.Add(captured(f, name, "transcript.jsonl"), uint16(7000))
	}
	s := newSession(f, "")
	f.Fuzz(func(t *testing.T, text string, cut uint16) {
		at := min(int(cut), len(text))
		agenttest.Write(t, s.path, text[:at])
		s.input.Memo = nil
		s.look(0)
		agenttest.Write(t, s.path, text)
		stepwise := s.look(0)
		s.input.Memo = nil
		whole := s.look(0)
		stepwise.Memo, whole.Memo = nil, nil
		if diff := cmp.Diff(whole, stepwise); diff != "" {
			t.Errorf("(-whole +stepwise):\n%s", diff)
		}
		if _, err := (Agent{}).History(whole.Conversation, agent.Cursor(at)); err != nil {
			t.Error(err)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	for _, mebibytes := range []int{1, 256} {
		s, chunk := newSession(b, ""), filler(0, 1<<20)
		for range mebibytes {
			s.add(chunk)
		}
		b.Run(fmt.Sprintf("first/%dMiB", mebibytes), func(b *testing.B) {
			b.SetBytes(int64(mebibytes * len(chunk)))
			for b.Loop() {
				s.input.Memo = nil
				s.look(0)
			}
		})
		b.Run(fmt.Sprintf("repeat/%dMiB", mebibytes), func(b *testing.B) {
			s.look(0)
			for b.Loop() {
				s.look(0)
			}
		})
	}
}
