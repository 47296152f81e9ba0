package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/flags"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// choices are the settings that a user can change in a running session, as far
// as its transcript shows them. Resuming forgets some, and a replayed flag would
// undo the others.
type choices struct {
	Mode       string `json:"mode,omitzero"` // the permission mode
	ModeChosen bool   `json:"mode_chosen,omitzero"`

	// Model is that of the last reply, unless one was chosen after it, and Named is
	// what the last /model called its choice.
	Model       string `json:"model,omitzero"`
	ModelChosen bool   `json:"model_chosen,omitzero"`
	Named       string `json:"named,omitzero"`

	// Effort is that of the last reply, or what was chosen after it.
	Effort       effort `json:"effort,omitzero"`
	EffortChosen bool   `json:"effort_chosen,omitzero"`

	// Dirs were added for this process alone.
	Dirs []string `json:"dirs,omitempty"`
	// Passing are the other commands that said that they hold for this process alone.
	Passing []string `json:"passing,omitempty"`

	// Command and Argument are those of the last /command, whose output follows it.
	Command  string `json:"command,omitzero"`
	Argument string `json:"argument,omitzero"`
}

const (
	manualMode = "default"
	bypassMode = "bypassPermissions"
)

// effort is a level that --effort takes, or "".
type effort string

var efforts = []effort{"low", "medium", "high", "xhigh", "max"}

func parseEffort(word string) effort {
	if slices.Contains(efforts, effort(word)) {
		return effort(word)
	}
	return ""
}

// UnmarshalJSON takes whatever is not a known level, such as a number, for none.
func (e *effort) UnmarshalJSON(data []byte) error {
	var word string
	_ = json.Unmarshal(data, &word)
	*e = parseEffort(word)
	return nil
}

var (
	localCommand = regexp.MustCompile(`(?s)^<command-name>(/[\w:-]{1,40})<(?:.*<command-args>([^<\s]{0,200}))?`)
	// The picker's rows are families, each of which has an alias.
	modelPicked  = regexp.MustCompile(`(?i)^Set model to \S*?(opus|sonnet|haiku|fable) `)
	effortChosen = regexp.MustCompile(`^(?:Set effort level to|Effort level set to) (\w+)|^Set model to .* with \W*(\w+)\W* effort`)
	dirAdded     = regexp.MustCompile(`(?m)^Added (?:directory )?(/.*) (?:as a working directory|to workspace) for this session`)
	dirRemoved   = regexp.MustCompile(`(?m)^Removed directory (/.*) from workspace`)
	passing      = regexp.MustCompile(`(?i)\A[^\n]*(?:this session only|for this session)`)
)

// add takes in a conversation entry of the live process.
func (c *choices) add(e *entry) {
	c.setMode(e.PermissionMode)
	text := e.text()
	if e.Type == "assistant" {
		if !e.synthetic() {
			c.Model, c.Effort = cmp.Or(e.RequestedModel, e.Message.Model), cmp.Or(e.Effort, c.Effort)
		}
	} else if match := localCommand.FindStringSubmatch(text); match != nil {
		c.Command, c.Argument = match[1], ""
		if c.Command == "/model" {
			c.Argument = match[2]
		}
	} else if output, found := strings.CutPrefix(text, "<local-command-stdout>"); found {
		c.addOutput(ansi.Strip(output))
	}
}

func (c *choices) addOutput(output string) {
	understood := false
	if strings.HasPrefix(output, "Set model to ") {
		c.ModelChosen, c.Model, c.Named, understood = true, "", cmp.Or(c.Argument, pickedAlias(output)), true
	}
	if match := effortChosen.FindStringSubmatch(output); match != nil {
		c.EffortChosen, c.Effort, understood = true, parseEffort(match[1]+match[2]), true
	}
	for _, match := range dirRemoved.FindAllStringSubmatch(output, -1) {
		c.Dirs = slices.DeleteFunc(c.Dirs, func(dir string) bool { return dir == match[1] })
	}
	for _, match := range dirAdded.FindAllStringSubmatch(output, -1) {
		c.Dirs, understood = include(c.Dirs, match[1]), true
	}
	if !understood && c.Command != "" && passing.MatchString(output) {
		c.Passing = include(c.Passing, c.Command)
	}
}

func include(set []string, member string) []string {
	if len(set) >= maxOpen || slices.Contains(set, member) {
		return set
	}
	return append(set, strings.Clone(member))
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

const asksAgain = "It may ask again whether to trust an added folder, and Enter alone says no."

// respect returns line with the user's later choices in place of its own, and says
// which of them no flag brings back.
func (c *choices) respect(line commandLine, configured defaults) (_ commandLine, caveats []string) {
	line = c.respectEffort(c.respectModel(c.respectMode(line, configured), configured), configured)
	for _, dir := range c.Dirs {
		if _, err := os.Stat(dir); err != nil {
			caveats = append(caveats, fmt.Sprintf("The added folder %s is gone.", dir))
		} else {
			line = line.with("--add-dir", dir)
		}
	}
	if line.args.Has("--add-dir") {
		caveats = append(caveats, asksAgain)
	}
	for _, command := range c.Passing {
		caveats = append(caveats, fmt.Sprintf("What %s set will not come back.", command))
	}
	return line, caveats
}

func (c *choices) respectMode(line commandLine, configured defaults) commandLine {
	launched := canonicalMode(line.value("--permission-mode"))
	if line.args.Has("--dangerously-skip-permissions") { // it outranks the other
		launched = bypassMode
	}
	if c.Mode == "" || c.Mode == launched {
		return line
	}
	line = line.without("--permission-mode", "--dangerously-skip-permissions")
	if launched == bypassMode {
		line = line.with("--allow-dangerously-skip-permissions")
	}
	// Other modes return by themselves. These two give way to the default, which is
	// auto mode if no settings name one.
	forgotten := c.Mode == manualMode || c.Mode == bypassMode
	if forgotten && (launched != "" || c.ModeChosen || c.Mode != canonicalMode(configured.Permissions.DefaultMode)) {
		line = line.with("--permission-mode", c.Mode)
	}
	return line
}

func canonicalMode(mode string) string {
	if mode == "manual" {
		return manualMode
	}
	return mode
}

// respectModel also compares the last reply's model, because a change made with a
// key, or before a /clear, leaves no entry of its own.
func (c *choices) respectModel(line commandLine, configured defaults) commandLine {
	switch asked := cmp.Or(line.value("--model"), configured.model); {
	case c.ModelChosen && c.Named != "" && c.repliedAs(c.Named):
		return line.without("--model").with("--model", c.Named)
	case !c.ModelChosen && c.repliedAs(asked):
		return line
	case c.Model != "" && configured.model != "":
		return line.without("--model").with("--model", c.Model)
	}
	return line.without("--model") // the last reply's model returns by itself
}

// repliedAs reports whether the last reply can have come from the model of that name.
func (c *choices) repliedAs(model string) bool {
	family, _, _ := strings.Cut(strings.ToLower(model), "[") // as in "sonnet[1m]"
	namesNoModel := slices.Contains([]string{"default", "best", "opusplan"}, family)
	return c.Model == "" || namesNoModel || strings.Contains(strings.ToLower(c.Model), family)
}

// respectEffort also names a level that is no longer the default, since a choice in
// any other session changes that.
func (c *choices) respectEffort(line commandLine, configured defaults) commandLine {
	otherwise := cmp.Or(effort(line.value("--effort")), configured.effort(c.Model))
	differs := c.Effort != "" && c.Effort != otherwise && (otherwise != "" || c.Effort == "max")
	switch {
	case !c.EffortChosen && !differs:
		return line
	case c.Effort == "":
		return line.without("--effort")
	}
	return line.without("--effort").with("--effort", string(c.Effort))
}

func (c commandLine) without(names ...string) commandLine {
	c.args = slices.DeleteFunc(slices.Clone(c.args), func(arg flags.Arg) bool {
		return arg.Action == flags.Replay && slices.Contains(names, arg.Name)
	})
	return c
}

// with puts a flag first, where it cannot be taken for a part of the prompt or come after the id.
func (c commandLine) with(words ...string) commandLine {
	c.args = append(knownFlags.Split(words), c.args...)
	return c
}

// Revise returns launch as it should be now that the session has exited. end is
// Session.End from before the exit. A permission mode chosen since the last
// prompt is written down only as Claude Code leaves, so Inspect cannot know it.
func (Agent) Revise(launch agent.Launch, c agent.Conversation, end agent.Cursor) agent.Launch {
	if n := len(launch.Resume); n > 1 && launch.Resume[n-2] == "--session-id" && Locate(c.Home, c.ID).Transcript != "" {
		launch.Resume = slices.Replace(slices.Clone(launch.Resume), n-2, n-1, "--resume") // it got its first prompt as it left
	}
	file, size, err := jsonl.Open(c.Transcript)
	if err != nil || len(launch.Resume) == 0 {
		return launch
	}
	defer file.Close()
	// What comes just before end shows whether the mode is a new one.
	var last choices
	var written bool
	for lines := jsonl.NewTailScanner(file, size-int64(end)+tailBytes, size); lines.Scan(); {
		if e, err := decodeLine(lines); err == nil && e.PermissionMode != "" {
			last.setMode(e.PermissionMode)
			written = lines.Offset() > int64(end)
		}
	}
	if line := parseCommandLine(launch.Resume); written {
		line = last.respectMode(line, readDefaults(line, c.Home, launch.Dir, launch.Dir))
		line.args = line.args.Distinct()
		launch.Resume = line.words()
	}
	return launch
}
