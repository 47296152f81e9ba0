package claude

import (
	"strings"

	"github.com/reaper/reaper/pkg/agent"
)

// This file lists all that reaper knows Claude Code to do, and what each thing
// leaves behind. What is not here is a doubt. "make test-latest" names what a
// newer version has added.

// effect is what a tool call or a transcript entry leaves behind.
type effect int

const (
	// unknown is also the effect of what is known to leave work that we cannot follow.
	unknown effect = iota
	nothing
	mayStartTask // a shell, an agent, a workflow or an MCP call, as its result says
	startsMonitor
	stopsTask
	startsJob
	stopsJob
	listsJobs
	setsWakeup
	mayAwaitPeer
	isRead // an entry that the digest takes in
)

var knownTools = table(map[effect]string{
	nothing: `AskUserQuestion DeferredToolPlaceholder Edit EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree
		Glob Grep LSP ListAgents ListMcpResourcesTool McpTaskCheck NotebookEdit ProposeGoal PushNotification Read
		ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications RefreshMcpTools RemoteTrigger ReportFindings
		SendUserFile SendUserMessage StructuredOutput TaskCreate TaskGet TaskList TaskOutput TaskUpdate TodoWrite
		ToolSearch WaitForMcpServers WebFetch WebSearch Write`,
	mayStartTask:  `Agent Bash PowerShell Skill Task Workflow`,
	startsMonitor: `Monitor`,
	stopsTask:     `TaskStop`,
	startsJob:     `CronCreate`,
	stopsJob:      `CronDelete`,
	listsJobs:     `CronList`,
	setsWakeup:    `ScheduleWakeup`,
	mayAwaitPeer:  `SendMessage`,
})

// knownEntries has the types of entry, and each system entry as system/SUBTYPE.
var knownEntries = table(map[effect]string{
	isRead: `user assistant queue-operation permission-mode custom-title ai-title worktree-state cost-state
		last-prompt system/informational system/local_command system/scheduled_task_fire system/stop_hook_summary`,
	nothing: `attachment agent-color agent-evicted agent-live agent-name agent-setting api-request api-request-blob
		api-request-route api-request-shape atis-latch attribution-snapshot bridge-session call-started content-replacement continued-in
		declined-call file-history-delta file-history-snapshot fork-context-ref
		history-suppression isolation-latch memory-mode mode pr-link progress relocated repl-mode summary tag tools-used
		system/agents_killed system/api_error system/api_metrics system/away_summary system/bridge_status
		system/compact_boundary system/file_snapshot system/memory_saved system/microcompact_boundary
		system/model_fallback system/model_refusal_fallback system/permission_retry system/turn_duration`,
})

// footerItems are the phrases of the footer, by their first words, with N for any
// number. Each gives a reason to leave the session running, or none.
var footerItems = []footerItem{
	{agent.Busy, "a turn is running", []string{"esc to interrupt"}},
	{agent.Background, "the footer shows background work", []string{
		"N shell", "N monitor", "N MCP task", "N background ", "N local agent", "N cloud session", "N team",
		"↓ to manage",
	}},
	{agent.Scheduled, limitWait, []string{"⚠ Usage limit reached", "Continuing automatically"}},
	{agent.Scheduled, goalWait, []string{"◎ /goal active"}},
	{agent.Unsaved, "it warns that its transcript is not being saved", []string{
		"⚠ Transcript writes are failing", "⚠ Transcript saving is off", "Transcript writes are failing",
		"Transcript saving is off", "⚠ Can't save", "Can't save",
	}},
	{agent.Draft, "a draft is stashed", []string{"draft stashed"}},
	{agent.UnknownFlag, remoteControl, []string{"/rc active"}},
	{phrases: closingHints},
	{phrases: []string{
		"! for shell mode", "◎ /goal paused", "PR #N", "MR !N", "⧉ ", "N feedback draft",
		"gh auth login", "install gh", "hold space to speak", "N tokens", "N% until auto-compact", "N% context used",
		"Context low", "auto-compact next", "new task?", "~N uncached", "N uncached", "Debug mode", "Ultracode",
		"○ low", "◐ medium", "● high", "◉ xhigh", "◉ max", "◈ max", "/effort", "/mcp", "/doctor", "/status", "/plugin",
		"tmux focus-events off", "add 'set -g ", "stop hook problem", "automatic continue cancelled", "copied ",
		"paste with prefix", "You've used N% of your", "Approaching ", "Now using ", "resets ", "Not logged in",
		"Checking for updates", "Update available", "✓ Update installed", "✔ Update installed", "Restart to ",
		"✗ Auto-update failed", "✘ Auto-update failed", "Auto-update failed", "N MCP server", "Critical memory usage",
		"restart and resume with",
	}},
}

// closingHints end the mode row. Work is always shown to their left.
var closingHints = []string{"? for shortcuts", "← for agents"}

// agentRows begin the list of agents, which keeps one for half a minute after its end.
var agentRows = []string{"● main", "◯ "}

type footerItem struct {
	code    agent.Code
	detail  string
	phrases []string
}

const mcpPrefix = "mcp__"

// toolEffect knows every MCP tool: Claude Code runs them all in one way.
func toolEffect(tool string) effect {
	if strings.HasPrefix(tool, mcpPrefix) {
		return mayStartTask
	}
	return knownTools[tool]
}

func table(groups map[effect]string) map[string]effect {
	effects := map[string]effect{}
	for effect, names := range groups {
		for name := range strings.FieldsSeq(names) {
			effects[name] = effect
		}
	}
	return effects
}
