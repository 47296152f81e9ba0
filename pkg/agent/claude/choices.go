package claude

import (
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/flags"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// choices are the settings that a user can change in a running session, as far
// as its transcript shows them. A replayed flag would undo such a change.
type choices struct {
	Mode        string `json:"mode,omitzero"`  // the permission mode
	Model       string `json:"model,omitzero"` // of the last reply
	ModelChosen bool   `json:"model_chosen,omitzero"`
}

// respect returns line without the flags that the user has since overruled.
func (c choices) respect(line commandLine) commandLine {
	var kept []flags.Arg
	for _, arg := range line.args {
		switch {
		case arg.Action != flags.Replay:
			kept = append(kept, arg)
		case arg.Name == "--model" && c.changedModel(arg.Values[0]):
		case arg.Name == "--permission-mode" && c.changedMode(arg.Values[0]):
			if arg.Values[0] == bypassMode {
				kept = append(kept, allowBypass...)
			}
		case arg.Name == "--dangerously-skip-permissions" && c.changedMode(bypassMode):
			kept = append(kept, allowBypass...)
		default:
			kept = append(kept, arg)
		}
	}
	line.args = kept
	return line
}

const bypassMode = "bypassPermissions"

// allowBypass keeps that mode within reach without starting in it.
var allowBypass = knownFlags.Split([]string{"--allow-dangerously-skip-permissions"})

func (c choices) changedMode(flag string) bool {
	return c.Mode != "" && c.Mode != flag && (c.Mode != "default" || flag != "manual")
}

// changedModel also compares the last reply's model, because a change made with
// a key, or before a /clear, leaves no entry of its own.
func (c choices) changedModel(flag string) bool {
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
			last.Mode = e.PermissionMode
		}
	}
	launch.Resume = last.respect(parseCommandLine(launch.Resume)).words()
	return launch
}
