package claude

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/flags"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// choices are the settings that a user can change in a running session, as far
// as its transcript shows them. A replayed flag would undo such a change.
type choices struct {
	Mode         string `json:"mode,omitzero"` // the permission mode
	ModeChosen   bool   `json:"mode_chosen,omitzero"`
	Model        string `json:"model,omitzero"` // of the last reply
	ModelChosen  bool   `json:"model_chosen,omitzero"`
	EffortChosen bool   `json:"effort_chosen,omitzero"`
	// ModelTyped follows the last /model. NextModel was chosen after the last
	// reply, whose model is the one that resuming would bring back.
	ModelTyped string `json:"model_typed,omitzero"`
	NextModel  string `json:"next_model,omitzero"`
}

const (
	manualMode = "default"
	bypassMode = "bypassPermissions"
)

var (
	modelCommand = regexp.MustCompile(`(?s)^<command-name>/model<.*<command-args>([^<\s]{0,200})`)
	// The picker's rows are families, each of which has an alias.
	modelPicked = regexp.MustCompile(`(?i)Set model to \S*?(opus|sonnet|haiku|fable) `)
)

// add takes in a conversation entry of the live process.
func (c *choices) add(e *entry) {
	c.setMode(e.PermissionMode)
	switch text := e.text(); {
	case e.Type == "assistant":
		if !e.synthetic() {
			c.Model, c.NextModel = cmp.Or(e.RequestedModel, e.Message.Model), ""
		}
	case modelCommand.MatchString(text):
		c.ModelTyped = modelCommand.FindStringSubmatch(text)[1]
	case strings.HasPrefix(text, "<local-command-stdout>Set model to "):
		c.ModelChosen, c.NextModel = true, cmp.Or(c.ModelTyped, pickedAlias(text))
	case strings.HasPrefix(text, "<local-command-stdout>Set effort level to "):
		c.EffortChosen = true
	}
}

func pickedAlias(output string) string {
	match := modelPicked.FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	if strings.Contains(output, "1M context") {
		return strings.ToLower(match[1]) + "[1m]"
	}
	return strings.ToLower(match[1])
}

func (c *choices) setMode(mode string) {
	if mode != "" {
		c.Mode, c.ModeChosen = mode, c.ModeChosen || c.Mode != "" && c.Mode != mode
	}
}

// respect returns line with the user's later choices in place of its own.
func (c *choices) respect(line commandLine) commandLine {
	launched := line.value("--permission-mode")
	if line.args.Has("--dangerously-skip-permissions") {
		launched = bypassMode
	} else if launched == "manual" {
		launched = manualMode
	}
	modeChanged := c.Mode != "" && c.Mode != launched && (launched != "" || c.ModeChosen)
	overruled := map[string]bool{
		"--model":                        c.changedModel(line.value("--model")),
		"--effort":                       c.EffortChosen,
		"--permission-mode":              modeChanged,
		"--dangerously-skip-permissions": modeChanged,
	}
	line.args = slices.DeleteFunc(slices.Clone(line.args), func(arg flags.Arg) bool {
		return arg.Action == flags.Replay && overruled[arg.Name]
	})
	var added []string
	if c.NextModel != "" {
		added = append(added, "--model", c.NextModel)
	}
	if modeChanged && launched == bypassMode {
		added = append(added, "--allow-dangerously-skip-permissions")
	}
	// Other modes return by themselves. This one gives way to the settings' default.
	if modeChanged && c.Mode == manualMode {
		added = append(added, "--permission-mode", manualMode)
	}
	line.args = append(knownFlags.Split(added), line.args...)
	return line
}

// changedModel also compares the last reply's model, because a change made with
// a key, or before a /clear, leaves no entry of its own.
func (c *choices) changedModel(flag string) bool {
	family, _, _ := strings.Cut(strings.ToLower(flag), "[") // as in "sonnet[1m]"
	namesNoModel := slices.Contains([]string{"default", "best", "opusplan"}, family)
	return c.ModelChosen || c.Model != "" && !namesNoModel && !strings.Contains(strings.ToLower(c.Model), family)
}

// Revise returns launch as it should be now that the session has exited. end is
// Session.End from before the exit. A permission mode chosen since the last
// prompt is written down only as Claude Code leaves, so Inspect cannot know it.
func (Agent) Revise(launch agent.Launch, c agent.Conversation, end agent.Cursor) agent.Launch {
	file, size, err := openTranscript(c.Transcript)
	if err != nil || len(launch.Resume) == 0 {
		return launch
	}
	defer file.Close()
	var last choices
	for lines := jsonl.NewScanner(file, int64(end), size); lines.Scan(); {
		if e, err := decodeLine(lines); err == nil && e.Type == "permission-mode" {
			last.setMode(e.PermissionMode)
		}
	}
	launch.Resume = last.respect(parseCommandLine(launch.Resume)).words()
	return launch
}
