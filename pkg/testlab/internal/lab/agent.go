package lab

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// Launch says how to start an agent. The zero value gives an [Idle] one, typed into bash in a new window.
type Launch struct {
	Name  string // of the window
	Dir   string // [Lab.Dir], or one from [Lab.Repo]
	Shell Shell
	// Root makes the agent the pane's root process, with no shell.
	Root bool
	// In is a pane with a shell at its prompt, to use instead of a new window.
	In    *Pane
	Flags []string
	// Env holds NAME=value pairs for this command alone.
	Env   []string
	State State
}

// Agent is a Claude Code session in a pane. Unlike a Lab, it is for one goroutine at a time.
type Agent struct {
	*Pane
	PID       int    // of the latest process
	SessionID string // follows [Agent.Clear]

	lab       *Lab
	configDir string
	said      []string // the prompts that Send has sent in this conversation
	prompts   int      // how many its transcript will hold, counting those entered in other ways
}

// Registry is an agent's file in <config>/sessions.
type Registry struct {
	PID                        int
	ProcStart, PIDDomain       string
	SessionID, CWD, Tmux       string
	Kind, Entrypoint, Version  string
	Name, NameSource           string
	Status, WaitingFor         string
	StartedAt, StatusUpdatedAt int64
}

// Claude starts Claude Code and brings it to the state asked for.
func (l *Lab) Claude(launch Launch) *Agent {
	l.t.Helper()
	argv := append([]string{"claude"}, launch.Flags...)
	window := Window{Name: launch.Name, Dir: launch.Dir, Shell: launch.Shell}
	if launch.Root {
		window.Command, window.Env = argv, launch.Env
	} else if len(launch.Env) > 0 {
		argv = slices.Concat([]string{"env"}, launch.Env, argv)
	}
	pane := launch.In
	if pane == nil {
		pane = l.Open(window)
	}
	if !launch.Root {
		pane.Run(Quote(argv...))
	}
	a := l.AgentIn(pane, launch.Env...)
	a.Become(cmp.Or(launch.State, Idle))
	return a
}

// AgentIn waits for an agent that was started in the pane by other means, such
// as a wrapper. env is needed only if it set CLAUDE_CONFIG_DIR for that command.
func (l *Lab) AgentIn(pane *Pane, env ...string) *Agent {
	l.t.Helper()
	a := &Agent{Pane: pane, lab: l, configDir: filepath.Join(l.Home, ".claude")}
	for _, pair := range append(l.Env(), env...) {
		if dir, ok := strings.CutPrefix(pair, "CLAUDE_CONFIG_DIR="); ok {
			a.configDir = dir
		}
	}
	a.waitStarted()
	return a
}

// ConfigDir makes another folder for CLAUDE_CONFIG_DIR, set up as ~/.claude is now.
func (l *Lab) ConfigDir(name string) string {
	l.t.Helper()
	dir := filepath.Join(l.Home, name)
	for _, file := range []string{".claude.json", ".claude/settings.json"} {
		content, err := os.ReadFile(filepath.Join(l.Home, file))
		l.check(err)
		l.WriteFile(filepath.Join(dir, filepath.Base(file)), string(content))
	}
	return dir
}

// waitStarted waits until a new process has registered from this pane and drawn its box.
func (a *Agent) waitStarted() {
	a.lab.t.Helper()
	a.Until("an agent to start", func() bool {
		files, _ := filepath.Glob(filepath.Join(a.configDir, "sessions", "*.json"))
		for _, file := range slices.Backward(files) { // the newest is likely to be last
			r := readRegistry(file)
			if r.Status != "" && r.Entrypoint == "cli" && r.PID != a.PID && r.live() && a.holds(r) {
				a.PID, a.SessionID = r.PID, r.SessionID
				return true
			}
		}
		return false
	})
	a.Until("the input box", func() bool { _, ok := a.Box(); return ok })
}

// holds reports whether the entry is of this pane. The real agent names no pane
// if tmux took more than a second to answer it.
func (a *Agent) holds(r Registry) bool {
	if r.Tmux != "" {
		return strings.HasSuffix(r.Tmux, "."+a.ID)
	}
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", r.PID)) // real agents run only on Linux
	return slices.Contains(strings.Split(string(environment), "\x00"), "TMUX_PANE="+a.ID)
}

// live tells an agent's entry from one that a killed agent left, whose pid has come round again.
func (r Registry) live() bool {
	const slack = 2 * time.Second // the kernel gives the time of its boot in whole seconds
	p, err := proctree.Lookup(r.PID)
	return err == nil && p.Started.Before(time.UnixMilli(r.StartedAt).Add(slack))
}

func readRegistry(path string) (r Registry) {
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &r) != nil {
		return Registry{}
	}
	return r
}

// Registry reads the agent's registry file. It is the zero value if there is none.
func (a *Agent) Registry() Registry {
	return readRegistry(filepath.Join(a.configDir, "sessions", fmt.Sprint(a.PID, ".json")))
}

// Transcript returns the path of the session's transcript, or "" if it has none.
func (a *Agent) Transcript() string {
	paths, _ := filepath.Glob(filepath.Join(a.configDir, "projects", "*", a.SessionID+".jsonl"))
	return cmp.Or(paths...)
}

// Box returns the first line of the input box, hint included, if the cursor is on it.
func (a *Agent) Box() (text string, ok bool) {
	a.lab.t.Helper()
	_, row := a.Cursor()
	for _, sign := range []string{"❯\u00a0", "!\u00a0"} {
		if text, ok := strings.CutPrefix(row, sign); ok {
			return text, true
		}
	}
	return "", false
}

// Alive reports whether the agent's process is running.
func (a *Agent) Alive() bool { return Alive(a.PID) }

// Children returns the processes under the agent.
func (a *Agent) Children() []int { return Descendants(a.PID) }

// Signal sends the agent a signal.
func (a *Agent) Signal(sig syscall.Signal) {
	a.lab.t.Helper()
	a.lab.check(syscall.Kill(a.PID, sig))
}

// Requests returns the turns that this session has sent to the model.
func (a *Agent) Requests() []mockapi.Request {
	return slices.DeleteFunc(a.lab.API.Requests(mockapi.Turn), func(r mockapi.Request) bool { return r.Session != a.SessionID })
}

// Submit enters a line, be it a prompt, a /command or a !command, and does not wait for what follows.
func (a *Agent) Submit(line string) {
	a.lab.t.Helper()
	if command, ok := strings.CutPrefix(line, "!"); ok {
		a.Type("!")
		a.WaitFor("! for shell mode")
		line = command
	}
	a.Paste(line)
	a.Until("the line to reach the box", func() bool {
		column, _ := a.Cursor()
		return column > 2
	})
	a.Keys("Enter")
}

// Send submits a prompt, and returns the request that it causes without waiting for the reply.
func (a *Agent) Send(prompt string) (sent mockapi.Request) {
	a.lab.t.Helper()
	before := len(a.Requests())
	written, _ := a.progress()
	a.prompts = max(a.prompts, written) + 1
	a.Submit(prompt)
	a.Until(fmt.Sprintf("session %s to send %q to the model", a.SessionID, prompt), func() bool {
		for _, sent = range a.Requests()[before:] {
			if strings.HasSuffix(sent.Prompt(), prompt) {
				return true
			}
		}
		return false
	})
	a.said = append(a.said, prompt)
	return sent
}

// Ask is Send, and waits until the turn is over or stopped at a question.
func (a *Agent) Ask(prompt string) mockapi.Request {
	a.lab.t.Helper()
	sent := a.Send(prompt)
	a.Until("the turn to end", func() bool { return a.answered() && a.Registry().Status != "busy" })
	return sent
}

// answered reports whether the last prompt's turn has stopped, and is in the
// transcript. The status would not tell: in its first seconds the real agent
// can go through a whole turn as idle.
func (a *Agent) answered() bool {
	a.lab.t.Helper()
	prompts, stopReason := a.progress()
	stopped := stopReason != "" && (stopReason != "tool_use" || a.Registry().Status == "waiting")
	return prompts >= a.prompts && stopped && !strings.Contains(a.Screen(), "esc to interrupt")
}

// progress counts the user's prompts in the transcript, and says why the model last stopped after them.
func (a *Agent) progress() (prompts int, stopReason string) {
	data, _ := os.ReadFile(a.Transcript()) // it may not be there yet
	for line := range bytes.Lines(data) {
		var e struct {
			Type, TurnOrigin string
			Message          struct {
				StopReason string `json:"stop_reason"`
			}
		}
		switch {
		case json.Unmarshal(line, &e) != nil:
		case e.TurnOrigin == "human":
			prompts, stopReason = prompts+1, ""
		case e.Type == "assistant":
			stopReason = e.Message.StopReason
		}
	}
	return prompts, stopReason
}

// Clear runs /clear, and follows the session to its new id.
func (a *Agent) Clear() {
	a.lab.t.Helper()
	old := a.SessionID
	a.Submit("/clear")
	a.Until("a new conversation", func() bool {
		r := a.Registry()
		a.SessionID = cmp.Or(r.SessionID, old)
		written, _ := os.ReadFile(a.Transcript()) // the file is made before its first entry is written
		return a.SessionID != old && r.Status != "busy" && bytes.Contains(written, []byte("/clear"))
	})
	a.said, a.prompts = nil, 0
}

// WaitStatus waits for a status in the registry: idle, busy, shell or waiting.
func (a *Agent) WaitStatus(status string) {
	a.lab.t.Helper()
	a.Until("the status "+status, func() bool { return a.Registry().Status == status })
}

// WaitExit waits for the agent's process to end.
func (a *Agent) WaitExit() {
	a.lab.t.Helper()
	a.Until("the agent to exit", func() bool { return !a.Alive() })
}

// WaitParked waits until the agent is gone and its resume command is typed at a prompt, and returns that.
func (a *Agent) WaitParked() (command string) {
	a.lab.t.Helper()
	a.WaitExit()
	a.Until("the resume command at a prompt", func() bool {
		command = a.CommandLine()
		// A shell that wraps the line itself may break it anywhere.
		return strings.HasPrefix(command, "cd ") && strings.Contains(strings.Join(strings.Fields(command), ""), a.SessionID)
	})
	return command
}

// Resume presses Enter in the parked pane, and then is [Agent.WantResumed].
func (a *Agent) Resume() mockapi.Request {
	a.lab.t.Helper()
	a.WaitParked()
	a.Keys("Enter")
	return a.WantResumed()
}

// WantResumed waits for a new process in a.Pane, and proves that it has the
// conversation: it asks something, and the model must be sent every earlier
// prompt, once. It returns that request, which also shows the flags in force.
func (a *Agent) WantResumed() mockapi.Request {
	a.lab.t.Helper()
	id, earlier := a.SessionID, a.said
	a.waitStarted()
	if a.SessionID != id {
		a.lab.t.Fatalf("session %s came back as %s\n%s", id, a.SessionID, a.snapshot())
	}
	sent := a.Ask("still there? " + rand.Text()[:8])
	for _, prompt := range earlier {
		if got, want := sent.Count(prompt), strings.Count(strings.Join(earlier, "\n"), prompt); got != want {
			a.lab.t.Fatalf("after resuming, the model was sent %q %d times, want %d\n%s", prompt, got, want, a.snapshot())
		}
	}
	return sent
}
