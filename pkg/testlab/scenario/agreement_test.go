package scenario

// These tests run no reaper. They hold the stand-in and the real agent to the
// same expectations, so that neither can drift from the other unnoticed.

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// signs are what shows of each state, in the stand-in as in the real agent.
var signs = map[lab.State]struct {
	status, waitingFor string
	column             int // of the cursor in the box; 0 if there is no box
	screen, transcript string
}{
	lab.Fresh:           {"idle", "", 2, "? for shortcuts", ""},
	lab.Idle:            {"idle", "", 2, "● " + mockapi.Summary, `"subtype":"turn_duration"`},
	lab.Question:        {"idle", "", 2, "Which one do you want?", `"stop_reason":"end_turn"`},
	lab.APIError:        {"idle", "", 2, "API Error: 400", `"isApiErrorMessage":true`},
	lab.Interrupted:     {"idle", "", 2, "Interrupted · What should", "[Request interrupted by user"},
	lab.Busy:            {"busy", "", 2, "esc to interrupt", mockapi.WriteEssay},
	lab.Draft:           {"idle", "", 2 + len(lab.DraftText), "❯\u00a0" + lab.DraftText, `"aiTitle":"` + mockapi.Title},
	lab.Stashed:         {"idle", "", 2, "draft stashed", ""},
	lab.BashMode:        {"idle", "", 2, "!\u00a0", ""},
	lab.Picker:          {"waiting", "dialog open", 0, "Select model", ""},
	lab.Permission:      {"waiting", "permission prompt", 0, "Do you want to proceed?", `"type":"tool_use"`},
	lab.BackgroundShell: {"shell", "", 2, "· 1 shell", `"backgroundTaskId":"`},
	lab.BackgroundAgent: {"busy", "", 2, "↓ to manage", `"status":"async_launched"`},
	lab.Monitor:         {"shell", "", 2, "· 1 monitor", `"timeoutMs":1800000`},
	lab.Cron:            {"idle", "", 2, "● Done.", `"recurring":true,"durable":false`},
	lab.Wakeup:          {"idle", "", 2, "● Done.", `"scheduledFor":`},
	lab.HiddenCron:      {"idle", "", 2, "● " + mockapi.Summary, "<command-name>/clear</command-name>"},
	lab.ExitQuestion:    {"waiting", "dialog open", 0, "1. Exit and stop tasks", ""},
	lab.Suspended:       {"idle", "", 0, "Claude Code is suspended", ""},
}

func wantSigns(t *testing.T, a *lab.Agent, state lab.State) {
	t.Helper()
	want := signs[state]
	a.WaitFor(want.screen)
	waitInTranscript(a, want.transcript)
	if r := a.Registry(); r.Status != want.status || r.WaitingFor != want.waitingFor {
		t.Errorf("%s: status %q, waiting for %q; want %q, %q", state, r.Status, r.WaitingFor, want.status, want.waitingFor)
	}
	column, _ := a.Cursor()
	if _, ok := a.Box(); !ok {
		column = 0
	}
	if column != want.column {
		t.Errorf("%s: the cursor is at column %d of a box, want %d\n%s", state, column, want.column, a.Screen())
	}
	if shown := a.Format("#{cursor_flag}") == "1"; shown != (state == lab.Suspended) {
		t.Errorf("%s: cursor shown: %v", state, shown)
	}
}

func waitInTranscript(a *lab.Agent, text string) {
	a.Until(text+" in the transcript", func() bool {
		data, _ := os.ReadFile(a.Transcript())
		return strings.Contains(string(data), text)
	})
}

func TestAgentExitsAndResumes(t *testing.T) {
	t.Parallel()
	for name, exit := range map[string]func(*lab.Agent){
		"exit":    func(a *lab.Agent) { a.Submit("/exit") },
		"SIGTERM": func(a *lab.Agent) { a.Signal(syscall.SIGTERM) },
		"SIGHUP":  func(a *lab.Agent) { a.Signal(syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := lab.New(t)
			a := l.Claude(lab.Launch{Flags: []string{"--model", "sonnet", "--effort", "low"}})
			exit(a)
			a.WaitFor("Resume this session with:")
			a.WaitPrompt()
			if r := a.Registry(); r != (lab.Registry{}) {
				t.Errorf("still registered: %+v", r)
			}

			a.Run("claude --resume " + a.SessionID)
			if sent := a.WantResumed(); !strings.Contains(sent.Model, "sonnet") || sent.Effort == "low" {
				t.Errorf("resumed with %s at %s effort, want the model kept and the effort lost", sent.Model, sent.Effort)
			}
		})
	}
}

func TestAgentCannotResumeWhatItNeverHad(t *testing.T) {
	t.Parallel()
	shell := lab.New(t).Shell(lab.Bash)
	shell.Run(`claude --resume 3dca2a62-0000-4000-8000-000000000000; echo "code $?"`)
	shell.WaitFor("No conversation found with session ID: 3dca2a62")
	shell.WaitFor("code 1")
}

func TestAgentFillsTheScreenAndFollowsItsSize(t *testing.T) {
	t.Parallel()
	for tui, alternate := range map[string]string{"default": "0", "fullscreen": "1"} {
		t.Run(tui, func(t *testing.T) {
			t.Parallel()
			a := lab.New(t).Claude(lab.Launch{Flags: []string{"--settings", `{"tui":"` + tui + `"}`}})
			if got := a.Format("#{alternate_on}"); got != alternate {
				t.Errorf("alternate_on is %s, want %s", got, alternate)
			}
			a.Resize(40, 12)
			rule := strings.Repeat("─", 40)
			a.Until("a narrow box", func() bool {
				return strings.Contains(a.Tmux("capture-pane", "-p"), "\n"+rule+"\n❯\u00a0\n"+rule+"\n")
			})
		})
	}
}

func TestAgentRemovesACleanWorktreeOnlyOnExit(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	a := l.Claude(lab.Launch{Flags: []string{"-w", "spike"}})
	worktree := filepath.Join(l.Dir, ".claude", "worktrees", "spike")
	secret := l.WriteFile(filepath.Join(worktree, ".env"), "ignored by git")

	a.Signal(syscall.SIGTERM)
	a.WaitPrompt()
	a.Run("claude --resume " + a.SessionID)
	a.WantResumed()
	if _, err := os.Stat(secret); err != nil || a.Registry().CWD != worktree {
		t.Fatalf("resumed in %s, want %s with its files: %v", a.Registry().CWD, worktree, err)
	}

	a.Submit("/exit")
	a.WaitExit()
	if _, err := os.Stat(secret); err == nil {
		t.Error("/exit kept the worktree")
	}
}

func TestAgentChildren(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	a := l.Claude(lab.Launch{Flags: l.MCP()})
	server := mcpServerOf(a)

	a.Submit(`!echo "$CLAUDE_PID $CLAUDE_CODE_SESSION_ID $CLAUDECODE $TMUX_PANE"`)
	a.WaitFor(strings.Join([]string{strconv.Itoa(a.PID), a.SessionID, "1", a.ID}, " "))
	a.Until("the model to be told", func() bool {
		return slices.ContainsFunc(a.Requests(), func(r mockapi.Request) bool { return r.Count("<bash-stdout>") > 0 })
	})

	a.Signal(syscall.SIGTERM)
	a.Until("the MCP server to end", func() bool { return !lab.Alive(server) })
}

// mcpServerOf waits for the agent's one child, in the agent's own process group.
func mcpServerOf(a *lab.Agent) (pid int) {
	a.Until("one child, an MCP server", func() bool {
		children := a.Children()
		if len(children) != 1 {
			return false
		}
		pid = children[0]
		group, _ := syscall.Getpgid(pid)
		return group == a.PID
	})
	return pid
}

func TestAgentChangesModel(t *testing.T) {
	t.Parallel()
	a := lab.New(t).Claude(lab.Launch{State: lab.Fresh})
	a.Submit("/model sonnet")
	a.WaitFor("Set model to")
	if sent := a.Ask(mockapi.Summarise); !strings.Contains(sent.Model, "sonnet") {
		t.Errorf("the model is %s", sent.Model)
	}
	waitInTranscript(a, "<command-args>sonnet</command-args>")
}

func TestAgentAnswersOneShots(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	ask := func() lab.Result {
		return l.RunWithInput("an excerpt", "claude", "-p", "--model", "haiku", "--safe-mode", "--strict-mcp-config",
			"--tools", "", "--no-session-persistence", "--system-prompt", "Write a card.")
	}
	l.API.AnswerOneShots(mockapi.Say("the card"))
	if got := ask().WantCode(0).Stdout; got != "the card\n" {
		t.Errorf("printed %q", got)
	}
	sent := l.API.Requests()
	if len(sent) != 1 || sent[0].Kind != mockapi.OneShot || len(sent[0].Tools) > 0 ||
		sent[0].Prompt() != "an excerpt" || !strings.Contains(sent[0].System, "Write a card.") {
		t.Errorf("sent %+v", sent)
	}
	l.API.AnswerOneShots(mockapi.Error(400))
	ask().WantCode(1)
}
