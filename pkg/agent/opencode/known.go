package opencode

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/footer"
)

// This file is all that reaper knows opencode to do. Whatever it lacks is doubt.

var tools = slices.Concat(
	// These leave nothing behind.
	strings.Fields(`read glob grep edit write apply_patch lsp todowrite skill webfetch websearch question invalid
		plan_exit list_mcp_resources list_mcp_resource_templates read_mcp_resource`),
	// This may leave a process, which is seen in the process tree.
	[]string{"bash"},
	// This may leave a subagent, which is among the report's busy sessions.
	[]string{"task"},
)

// parts are the kinds of entry in a message.
var parts = strings.Fields("text reasoning file tool agent subtask step-start step-finish snapshot patch retry compaction")

const (
	// key matches the name of a key, which the user may have chosen.
	key = `(?:(?:ctrl|alt|shift|meta|super)\+\S+(?: [a-z])?|f\d+|tab)`
	// usage matches the tokens used and their cost, which a narrow pane clips.
	usage = `[\d.,]+[KM]?(?: \(\d*%?\)?)?(?: ·(?: \$[\d.,]*)?)?`
)

var footerItems = footer.Table{
	footer.Harmless(`(?:(?:` + usage + `|` + key + ` agents) *)?(?:` + key + ` +)?commands`),
	footer.Harmless(`\S+\.\w+(?:#[\d-]+)?(?: \+\d+)?`), // the file that is open in the user's editor
}

// olderPlugin is the doubt about a process whose plugin does not say what it has used.
var olderPlugin = agent.Unknown{Kind: agent.UnknownEntry, Name: "(older plugin)"}

var notInToolName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

func (r report) isMCP(tool string) bool {
	return slices.ContainsFunc(r.Servers, func(server string) bool {
		return strings.HasPrefix(tool, notInToolName.ReplaceAllString(server, "_")+"_")
	})
}

// firstMCPCall is zero if there was none, or the plugin is too old to say.
func (r report) firstMCPCall() (first time.Time) {
	if r.Used == nil {
		return first
	}
	for tool, millis := range r.Used.First {
		if at := time.UnixMilli(millis); r.isMCP(tool) && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// doubts returns what the process has used that the tables lack. That takes in the
// tools of the user's plugins, which run inside opencode, but not those of an MCP
// server, which is a process and is judged as one.
func (r report) doubts() (doubts []agent.Unknown) {
	if r.Used == nil {
		return []agent.Unknown{olderPlugin}
	}
	for _, tool := range r.Used.Tools {
		if !slices.Contains(tools, tool) && !r.isMCP(tool) {
			doubts = append(doubts, agent.Unknown{Kind: agent.UnknownTool, Name: tool})
		}
	}
	for _, part := range r.Used.Parts {
		if !slices.Contains(parts, part) {
			doubts = append(doubts, agent.Unknown{Kind: agent.UnknownEntry, Name: part})
		}
	}
	return doubts
}
