package scenario

// These tests put the real Claude Code in states that look like rest and are not.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

const (
	allTools  = "ENABLE_TOOL_SEARCH=false"
	askNobody = "--allowedTools=Bash,Edit,mcp__helper"
)

// waitAtRest waits until nothing holds the agents back.
func waitAtRest(l *lab.Lab, agents ...*lab.Agent) {
	for _, a := range agents {
		a.Until("nothing to hold it back", func() bool { return l.List("--idle", "0").Of(a).Action != "skip" })
	}
}

func TestRealSessionsThatWillGoOnByThemselvesStay(t *testing.T) {
	l := newLab(t)
	limited := l.Claude(lab.Launch{Env: []string{"ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-made-up", "CLAUDE_CODE_SUBSCRIPTION_TYPE=max"}})
	limited.Send(mockapi.Limit(7200))
	limited.WaitFor("Continuing automatically")

	calling := l.Claude(lab.Launch{
		State: lab.Fresh, Flags: append([]string{"-w", "spike", askNobody}, l.StandinMCP()...),
		Env: []string{allTools, "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS=500"},
	})
	calling.Resize(50, 30)
	waitForMCPTools(calling)
	calling.Ask(mockapi.Tool("mcp__helper__wait", "{}"))
	calling.WaitFor("1 MCP task")

	// The mock cannot judge a goal, so the check fails and is to be tried again.
	striving := l.Claude(lab.Launch{})
	striving.Submit("/goal make it pass")
	striving.WaitFor("Goal still active")

	worker := l.Claude(lab.Launch{State: lab.Busy, Flags: []string{"-n", "worker", "--settings", `{"remoteControlAtStartup":true}`}})
	waiting := l.Claude(lab.Launch{Env: []string{allTools}})
	waiting.Ask(mockapi.Tool("SendMessage", `{"to":"worker","notify_when_idle":true}`))

	defer l.At("chosen", func(s lab.Step) { t.Errorf("a park was begun in pane %s", s.Pane.ID) }).Remove()
	pass := l.ParkNow("--idle", "0")
	pass.WantSkipped(limited, "scheduled")
	pass.WantSkipped(calling, "background")
	pass.WantSkipped(striving, "scheduled")
	pass.WantSkipped(waiting, "scheduled")
	pass.WantSkipped(worker, "unknown-flag")

	worker.Signal(syscall.SIGKILL)
	striving.Submit("/goal clear")
	waitAtRest(l, waiting, striving)
}

// waitForMCPTools asks until the server has connected.
func waitForMCPTools(a *lab.Agent) {
	a.Until("the MCP server's tools", func() bool { return slices.Contains(a.Ask(mockapi.Summarise).Tools, "mcp__helper__greet") })
}

func TestRealSessionThatWorkedAndFinishedIsParked(t *testing.T) {
	l := newLab(t)
	// A doubt or an unknown footer item would keep a session in a worktree from its signal.
	settings := `{"tui":"fullscreen","statusLine":{"type":"command","command":"echo 'main · 2 shells'"}}`
	a := l.Claude(lab.Launch{
		State: lab.Fresh, Env: []string{allTools},
		Flags: append([]string{"-w", "spike", askNobody, "--settings", settings}, l.StandinMCP()...),
	})
	waitForMCPTools(a)
	readme := filepath.Join(a.Registry().CWD, "README")
	for _, call := range []string{
		mockapi.Tool("Read", fmt.Sprintf(`{"file_path":%q}`, readme)),
		mockapi.Tool("Edit", fmt.Sprintf(`{"file_path":%q,"old_string":"app","new_string":"shop"}`, readme)),
		callBash("cp README NOTES"),
		mockapi.Tool("mcp__helper__greet", "{}"),
		mockapi.DelegateBriefly,
	} {
		a.Ask(call)
	}
	waitInTranscript(a, "<task-notification>")
	waitInTranscript(a, "Hello.")
	if notes := l.Run("cat", filepath.Join(a.Registry().CWD, "NOTES")).Stdout; notes != "shop\n" {
		t.Fatalf("the tools left %q", notes)
	}
	waitAtRest(l, a)
	l.ParkNow("--idle", "0").WantParked(a)
}

func TestRealConversationThatIsNotOnDiskStays(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	// A folder in its place stops even root from writing.
	path := a.Transcript()
	waitInTranscript(a, "turn_duration")
	mustDo(t, os.Rename(path, path+".aside"))
	mustDo(t, os.Mkdir(path, 0o700))
	a.Submit("a turn that is lost")
	a.WaitFor("Noted.")
	a.WaitStatus("idle")
	l.ParkNow("--idle", "0").WantSkipped(a, "unreadable")
	mustDo(t, os.Remove(path))
	mustDo(t, os.Rename(path+".aside", path))
	l.ParkNow("--idle", "0").WantSkipped(a, "unsaved")

	a.Submit(mockapi.AskBack)
	waitInTranscript(a, "Which one do you want?")
	l.ParkNow("--idle", "0").WantSkipped(a, "unsaved")
	if refused := l.Reaper("park", "--force", a.SessionID); !strings.Contains(refused.Stderr, "has a gap") || !a.Alive() {
		t.Fatalf("--force waived it: %+v", refused)
	}

	a.Submit("/compact")
	a.WaitFor("Compacted")
	if turns := a.Requests(); turns[len(turns)-1].Count("a turn that is lost") == 0 {
		t.Error("the summary was made without the turn that the transcript lacks")
	}
	waitAtRest(l, a)
	l.ParkNow("--idle", "0").WantParked(a)
}

func TestRealExitNeverBecomesATurn(t *testing.T) {
	l := newLab(t)
	start := func(name, file, text string) *lab.Agent {
		home := l.ConfigDir(name)
		l.WriteFile(filepath.Join(home, file), text)
		return l.Claude(lab.Launch{Env: []string{"CLAUDE_CONFIG_DIR=" + home}})
	}
	command := start("command", "commands/exit.md", "Write your notes.")
	rebound := start("keys", "keybindings.json", "{}")
	l.WriteFile("keys/keybindings.json", `{"bindings":[{"context":"Chat","bindings":{"enter":"chat:newline"}}]}`)
	doubted := start("skill", "skills/exit/SKILL.md", "---\nname: bye\ndescription: Wrap up\n---\nWrite your notes.")
	doubted.Ask(mockapi.Tool("Unheard", "{}"))
	turns := len(l.API.Requests(mockapi.Turn))

	pass := l.ParkNow("--idle", "0")
	pass.WantParked(command)
	pass.WantParked(rebound)
	pass.WantSkipped(doubted, "unsupported")
	if text, _ := doubted.Box(); strings.Contains(text, "/exit") || len(l.API.Requests(mockapi.Turn)) != turns {
		t.Errorf("the box holds %q, and the model was called %d times", text, len(l.API.Requests(mockapi.Turn))-turns)
	}
}

func TestRealStopHookShowsWhatAClearHides(t *testing.T) {
	l := newLab(t)
	plugin, err := filepath.Abs("../../../contrib/claude-code")
	mustDo(t, err)
	a := l.Claude(lab.Launch{Flags: []string{"-w", "spike", "--plugin-dir", plugin}})
	a.Clear()
	l.List("--idle", "0").WantSkipped(a, "worktree")
	a.Become(lab.Idle)
	waitAtRest(l, a)

	a.Become(lab.HiddenCron)
	a.WaitStatus("idle")
	l.List("--idle", "0").WantSkipped(a, "scheduled")
	if shown := a.History(); strings.Contains(strings.ToLower(shown), "hook") {
		t.Errorf("the hook shows:\n%s", shown)
	}
}
