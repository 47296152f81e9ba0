package codex

import (
	"regexp"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/footer"
)

// This file is all that reaper knows Codex to do. Whatever it lacks is doubt.

// leftover is what a call of a tool may leave behind when its turn ends.
type leftover int

const (
	unknownWork leftover = iota
	nothing
	child       // seen in the process tree
	otherThread // seen by its lock and its rollout
	cell        // seen by the call's output
	goal        // seen by the turns that it starts
)

// tools are named as in code mode, where "__" joins a namespace to a name.
var tools = byName(map[leftover]string{
	nothing: `apply_patch view_image update_plan web_search web__run image_gen__imagegen tool_search list_agent_models
		list_mcp_resources list_mcp_resource_templates read_mcp_resource
		clock__curr_time clock__sleep get_context_remaining request_permissions
		request_user_input message_user__request_user_input request_user_input_async
		send_message_to_user_async send_user_message_async skills__list skills__read
		get_goal goals__get_goal multi_agent_v1__wait_agent multi_agent_v1__close_agent
		collaboration__wait_agent collaboration__list_agents collaboration__interrupt_agent
		mcp__codex_tui__list_threads mcp__codex_tui__list_archived_threads mcp__codex_tui__read_thread
		mcp__codex_tui__wait_threads mcp__codex_tui__set_thread_title mcp__codex_tui__set_thread_archived
		mcp__codex_tui__list_worktrees mcp__codex_tui__get_worktree_creation_status mcp__codex_tui__open_in_codex`,
	child: "exec_command write_stdin shell shell_command mcp__codex_tui__create_worktree",
	otherThread: `multi_agent_v1__spawn_agent multi_agent_v1__send_input multi_agent_v1__resume_agent
		collaboration__spawn_agent collaboration__send_message collaboration__followup_task
		mcp__codex_tui__create_thread mcp__codex_tui__fork_thread mcp__codex_tui__send_message_to_thread`,
	cell: "exec wait",
	goal: "create_goal update_goal goals__create_goal goals__update_goal",
})

// entries are the types of a rollout's lines, each with the type of its payload
// and of the payload's item where it has them.
var entries = strings.Fields(`session_meta turn_context world_state compacted token_usage_record dynamic_tools_updated
	security_risk_score inter_agent_communication inter_agent_communication_metadata

	response_item/message response_item/agent_message response_item/reasoning response_item/additional_tools
	response_item/function_call response_item/function_call_output response_item/local_shell_call
	response_item/custom_tool_call response_item/custom_tool_call_output response_item/web_search_call
	response_item/tool_search_call response_item/tool_search_output response_item/image_generation_call
	response_item/compaction response_item/context_compaction response_item/configuration_update

	event_msg/task_started event_msg/task_complete event_msg/turn_aborted event_msg/token_count
	event_msg/thread_settings_applied event_msg/thread_goal_updated event_msg/thread_rolled_back
	event_msg/user_message event_msg/agent_message event_msg/agent_reasoning event_msg/agent_reasoning_raw_content
	event_msg/entered_review_mode event_msg/exited_review_mode event_msg/context_compacted event_msg/patch_apply_end
	event_msg/mcp_tool_call_end event_msg/web_search_end event_msg/image_generation_end event_msg/sub_agent_activity

	event_msg/item_completed/UserMessage event_msg/item_completed/AgentMessage event_msg/item_completed/Reasoning
	event_msg/item_completed/HookPrompt event_msg/item_completed/Plan event_msg/item_completed/FunctionCallOutput
	event_msg/item_completed/CommandExecution event_msg/item_completed/FileChange event_msg/item_completed/McpToolCall
	event_msg/item_completed/DynamicToolCall event_msg/item_completed/CollabAgentToolCall
	event_msg/item_completed/SubAgentActivity event_msg/item_completed/WebSearch event_msg/item_completed/ImageView
	event_msg/item_completed/ImageGeneration event_msg/item_completed/EnteredReviewMode
	event_msg/item_completed/ExitedReviewMode event_msg/item_completed/ContextCompaction
	event_msg/item_completed/Extension`)

// key matches the name of a key, which the user may have chosen.
const key = `(?:f\d+|esc|tab|\S+\+\S+|\^\S|[^\s\d])`

var footerItems = footer.Table{
	footer.Sign(`Pursuing goal(?: \([^)]*\))?`, agent.Busy, "it is pursuing a goal"),
	footer.Sign(key+` to interrupt`, agent.Busy, "a turn is running"),
	footer.Sign(key+` to queue(?: message)?`, agent.Busy, "a turn is running"),
	footer.Sign(`Side from \w+ thread`, agent.Dialog, "a side conversation is on screen"),
	footer.Sign(key+` for side`, agent.Background, "a side conversation is open, and is never saved"),
	footer.Sign(key+` / esc close`, agent.Dialog, "the list of shortcuts is open"),
	footer.Harmless(key + ` (?:for (?:agents|shortcuts)|to (?:switch|close))`),
	footer.Harmless(`⚠ \d+(?: warnings?)?(?: · ` + key + `(?: to view)?)?`),
	footer.Harmless(`Goal (?:paused|stalled|hit usage limits|achieved|unmet|abandoned)(?: \([^)]*\))?`),
	footer.Harmless(`Plan mode(?: \(` + key + ` to cycle\))?`),
	footer.Harmless(`\d+% context left|[\d.]+[KM]? used|Shell mode|IDE context|NORMAL|INSERT|REPLACE|Main \[default\]`),
}

func byName(groups map[leftover]string) map[string]leftover {
	table := map[string]leftover{}
	for leaves, names := range groups {
		for name := range strings.FieldsSeq(names) {
			table[name] = leaves
		}
	}
	return table
}

// toolName spells a tool as the table does.
func toolName(namespace, name string) string {
	if namespace == "" || namespace == "functions" {
		return name
	}
	return strings.TrimSuffix(namespace, "__") + "__" + name
}

// isUsersMCP leaves out the tools of its own that Codex serves over MCP.
func isUsersMCP(tool string) bool {
	return strings.HasPrefix(tool, "mcp__") && !strings.HasPrefix(tool, "mcp__codex_tui__")
}

// leftBy says what a call of a tool may leave. An MCP server is a process, and is judged as one.
func leftBy(tool string) leftover {
	if isUsersMCP(tool) {
		return child
	}
	return tools[tool]
}

// scriptCall finds the calls in a code-mode script. It matches strings and
// comments too, so that the code in a patch is not taken for a call.
var scriptCall = regexp.MustCompile(`(?s)\btools(?:\.(\w+)|\[["'](\w+)["']\])\s*\(|//[^\n]*|` +
	`"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|` + "`(?:\\\\.|[^`\\\\])*`?")

// toolsIn returns the tools that a code-mode script calls by name.
func toolsIn(script string) (names []string) {
	for _, match := range scriptCall.FindAllStringSubmatch(script, -1) {
		if name := match[1] + match[2]; name != "" {
			names = append(names, name)
		}
	}
	return names
}
