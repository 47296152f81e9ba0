package lab

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// State is a situation that both the stand-in and the real agent can be put in.
type State string

// The states. All but Fresh have a conversation.
const (
	Fresh           State = "fresh"       // as it started: nothing is typed
	Idle            State = "idle"        // one finished turn
	Question        State = "question"    // the last reply asks something
	APIError        State = "api-error"   // the last turn failed
	Interrupted     State = "interrupted" // the last reply was cut short
	Busy            State = "busy"        // a reply is streaming
	Draft           State = "draft"       // the box holds DraftText
	Stashed         State = "stashed"     // DraftText was put away with Ctrl-S
	BashMode        State = "bash-mode"   // ! was typed
	Picker          State = "picker"      // /model is open
	Permission      State = "permission"  // a command awaits approval
	BackgroundShell State = "background-shell"
	BackgroundAgent State = "background-agent"
	Monitor         State = "monitor"
	Cron            State = "cron"
	Wakeup          State = "wakeup"
	HiddenCron      State = "hidden-cron"   // a cron job from before a /clear
	ExitQuestion    State = "exit-question" // /exit is asking about a cron job
	Suspended       State = "suspended"     // Ctrl-Z; needs a shell
)

// DraftText is the unsent text of Draft and Stashed.
const DraftText = "half a thought"

// prompts lead straight to a state.
var prompts = map[State]string{
	Idle:            mockapi.Summarise,
	Question:        mockapi.AskBack,
	APIError:        mockapi.FailRequest,
	Permission:      mockapi.NeedPermission,
	BackgroundShell: mockapi.StartServer,
	Monitor:         mockapi.WatchLog,
	Cron:            mockapi.CheckHourly,
	Wakeup:          mockapi.WakeLater,
}

// Become takes an agent that waits at an empty box to a state, and returns when that shows.
func (a *Agent) Become(state State) {
	a.lab.t.Helper()
	if prompt, ok := prompts[state]; ok {
		a.Ask(prompt)
		if state == BackgroundShell || state == Monitor {
			a.WaitStatus("shell")
		}
		return
	}
	if state != Fresh && len(a.said) == 0 {
		a.Become(Idle)
	}
	switch state {
	case Fresh:
	case Busy:
		a.Send(mockapi.WriteEssay)
		a.WaitStatus("busy")
		a.WaitFor("esc to interrupt")
	case Interrupted:
		// With no reply begun, the real one would put the prompt back in the box.
		a.Send(mockapi.RunSlowTest)
		a.WaitFor("tail -f README")
		a.Keys("Escape")
		a.WaitFor("Interrupted")
		a.WaitStatus("idle")
	case Draft:
		a.Type(DraftText)
		a.WaitFor(DraftText)
	case Stashed:
		a.Become(Draft)
		a.Keys("C-s")
		a.WaitFor("draft stashed")
	case BashMode:
		a.Type("!")
		a.WaitFor("! for shell mode")
	case Picker:
		a.Submit("/model")
		a.WaitFor("Select model")
		a.WaitStatus("waiting")
	case BackgroundAgent:
		a.Send(mockapi.Delegate)
		a.Until("the subagent to start and the turn to end", func() bool {
			started := slices.ContainsFunc(a.Requests(), func(r mockapi.Request) bool { return r.Prompt() == mockapi.WriteEssay })
			return started && a.answered() && a.Registry().Status == "busy"
		})
	case HiddenCron:
		a.Become(Cron)
		a.Clear()
		a.Become(Idle)
	case ExitQuestion:
		a.Become(Cron)
		a.Submit("/exit")
		a.WaitFor("Background work is running")
		a.WaitStatus("waiting")
	case Suspended:
		a.Keys("C-z")
		a.WaitPrompt()
	default:
		a.lab.t.Fatalf("lab: there is no state %q", state)
	}
}

// MCP returns the flags that give an agent one MCP server: Playwright's with
// the real agents, and otherwise the stand-in.
func (l *Lab) MCP() []string {
	l.t.Helper()
	if Real() {
		return l.mcpFlags("node", filepath.Join(agentsDir(), "@playwright", "mcp", "cli.js"))
	}
	return l.StandinMCP()
}

// StandinMCP is like MCP, and always gives the stand-in. Its tool mcp__helper__greet
// answers at once, and mcp__helper__wait never.
func (l *Lab) StandinMCP() []string {
	l.t.Helper()
	return l.mcpFlags(l.programs.mcp, "-stubborn=false")
}

// StubbornMCP is like MCP, for a server that only SIGKILL ends.
func (l *Lab) StubbornMCP() []string {
	l.t.Helper()
	return l.mcpFlags(l.programs.mcp, "-stubborn")
}

func (l *Lab) mcpFlags(command string, args ...string) []string {
	l.t.Helper()
	server, err := json.Marshal(struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}{command, args})
	l.check(err)
	return []string{"--mcp-config", `{"mcpServers":{"helper":` + string(server) + `}}`}
}
