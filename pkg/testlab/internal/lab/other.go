package lab

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// NewWithOthers is New with the real codex and opencode on the PATH, set up to
// use the mock. They have no stand-ins, so it is for tests named TestReal….
func NewWithOthers(t T) *Lab {
	t.Helper()
	l := New(t, WithEnv("MOCK_API_KEY=made-up", "npm_config_offline=true",
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_SHARE=1", "OPENCODE_DISABLE_CLAUDE_CODE=1",
		"OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER=1"))
	l.check(checkSealed())

	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for name, path := range map[string]string{
		"codex":    "@openai/codex/bin/codex.js", // npm's launcher, as most people have it
		"opencode": "opencode-" + platform + "/bin/opencode",
	} {
		l.check(os.Symlink(filepath.Join(agentsDir(), path), filepath.Join(l.Bin, name)))
	}
	l.WriteFile(".codex/config.toml", fmt.Sprintf(codexConfig, l.API.URL(), l.Dir))
	l.WriteFile(".codex/app-server-daemon/settings.json", `{"updater":{"autoUpdateEnabled":false}}`)
	l.WriteFile(".config/opencode/opencode.json", fmt.Sprintf(opencodeConfig, l.API.URL()))
	l.WriteFile(".local/state/opencode/kv.json", `{"animations_enabled":false}`) // to spare the CPU
	// Or opencode would spend its first seconds trying to install this.
	l.WriteFile(".config/opencode/node_modules/.keep", "")
	l.WriteFile(".config/opencode/package-lock.json", `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`)
	return l
}

const codexConfig = `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "on-request"
sandbox_mode = "workspace-write"
# Or its sandbox makes a /tmp/.git, and every lab then lies in one repository.
sandbox_workspace_write.exclude_slash_tmp = true
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, api_key_model_discovery = false }
tui.show_tooltips = false
model_providers.mock = { name = "mock", base_url = "%s/v1", wire_api = "responses", env_key = "MOCK_API_KEY" }
projects.%q.trust_level = "trusted"
`

const opencodeConfig = `{
  "autoupdate": false, "share": "disabled", "snapshot": false, "enabled_providers": ["mock"],
  "model": "mock/mock-model", "small_model": "mock/mock-model",
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "name": "Mock",
    "options": {"baseURL": "%s/v1", "apiKey": "made-up"}, "models": {"mock-model": {"name": "Mock model"}}}},
  "permission": {"bash": {"*": "allow", "touch *": "ask"}}
}`

// Other is a session of Codex or opencode in a pane. All that it knows comes from
// the screen and the mock, and none of it from reaper. It is for one goroutine at a time.
type Other struct {
	*Pane
	// Agent names the session to reports and records. Its methods that speak to Claude Code do not apply.
	Agent *Agent

	lab *Lab
}

// Other types a command that starts Codex or opencode into a new window, and has one turn with it.
func (l *Lab) Other(argv ...string) *Other {
	l.t.Helper()
	o := &Other{Agent: &Agent{lab: l}, lab: l}
	o.MoveTo(l.Shell(Bash))
	o.Run("TEAM_TOKEN=made-up " + Quote(argv...)) // the shell will not have it
	o.WaitStarted()
	o.Agent.SessionID = o.Send(mockapi.Summarise).Session
	o.WaitFor(mockapi.Summary)
	return o
}

// MoveTo says in which pane the session is to be found from now on.
func (o *Other) MoveTo(pane *Pane) { o.Pane, o.Agent.Pane = pane, pane }

// WaitStarted waits until a new child of the pane's shell has drawn an input box.
func (o *Other) WaitStarted() {
	o.lab.t.Helper()
	shell, err := strconv.Atoi(o.Format("#{pane_pid}"))
	o.lab.check(err)
	o.Until("an agent to start", func() bool {
		if !o.hasBox() {
			return false
		}
		children := Descendants(shell)
		if len(children) == 0 || children[0] == o.Agent.PID {
			return false
		}
		o.Agent.PID = children[0]
		return true
	})
}

func (o *Other) hasBox() bool {
	o.lab.t.Helper()
	_, row := o.Cursor()
	screen := o.Screen()
	return strings.HasPrefix(row, "›") && strings.Contains(screen, "mock-model") ||
		strings.Contains(row, "┃") && strings.Contains(screen, "Mock model")
}

// Draft puts one short line in the input box.
func (o *Other) Draft(line string) {
	o.lab.t.Helper()
	o.Until("the input box", o.hasBox)
	o.Paste(line)
	o.Until("the line to reach the box", func() bool { return o.Holds(line) })
}

// Holds reports whether text is on the cursor's row.
func (o *Other) Holds(text string) bool {
	o.lab.t.Helper()
	_, row := o.Cursor()
	return strings.Contains(row, text)
}

// Submit enters a prompt or a /command, and does not wait for what follows.
func (o *Other) Submit(line string) {
	o.lab.t.Helper()
	o.Draft(line)
	o.Keys("Enter")
}

// Send submits a prompt, and is then [Other.WantSent].
func (o *Other) Send(prompt string) mockapi.Request {
	o.lab.t.Helper()
	o.Submit(prompt)
	return o.WantSent(prompt)
}

// WantSent waits for the request that a prompt causes. No prompt may be used twice in a lab.
func (o *Other) WantSent(prompt string) (sent mockapi.Request) {
	o.lab.t.Helper()
	o.Until(fmt.Sprintf("%q to be sent to the model", prompt), func() bool {
		for _, sent = range slices.Backward(o.lab.API.Requests(mockapi.Turn)) {
			if sent.Prompt() == prompt {
				return true
			}
		}
		return false
	})
	o.Agent.said = append(o.Agent.said, prompt)
	return sent
}

// WantResumed waits for a new process in the pane, asks it something, and is then [Other.WantHistory].
func (o *Other) WantResumed() {
	o.lab.t.Helper()
	o.WaitStarted()
	prompt := "still there? " + rand.Text()[:8]
	o.Draft(prompt)
	// opencode draws its box before it is ready to take a prompt.
	o.Until("the prompt to leave the box", func() bool {
		o.Keys("Enter")
		return !o.Holds(prompt)
	})
	o.WantHistory(prompt)
}

// WantHistory fails unless prompt reaches the model in the same conversation, after each earlier prompt, once.
func (o *Other) WantHistory(prompt string) {
	o.lab.t.Helper()
	sent := o.WantSent(prompt)
	if sent.Session != o.Agent.SessionID {
		o.lab.t.Fatalf("session %s came back as %s\n%s", o.Agent.SessionID, sent.Session, o.snapshot())
	}
	for _, said := range o.Agent.said {
		if n := sent.Count(said); n != 1 {
			o.lab.t.Fatalf("the model was sent %q %d times\n%s", said, n, o.snapshot())
		}
	}
}
