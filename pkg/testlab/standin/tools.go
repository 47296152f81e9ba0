package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// toolInput has the fields of every tool's input.
type toolInput struct {
	Command, Description, Prompt, Cron, ID string

	TaskID       string `json:"task_id"`
	Background   bool   `json:"run_in_background"`
	TimeoutMS    int    `json:"timeout_ms"`
	Recurring    *bool
	DelaySeconds int
}

// toolResult has the fields of every tool's toolUseResult.
type toolResult struct {
	Stdout           *string `json:"stdout,omitempty"`
	BackgroundTaskID string  `json:"backgroundTaskId,omitempty"`
	TaskID           string  `json:"taskId,omitempty"`
	TimeoutMS        int     `json:"timeoutMs,omitempty"`
	Persistent       *bool   `json:"persistent,omitempty"`
	Status           string  `json:"status,omitempty"`
	AgentID          string  `json:"agentId,omitempty"`
	ID               string  `json:"id,omitempty"`
	Recurring        *bool   `json:"recurring,omitempty"`
	Durable          *bool   `json:"durable,omitempty"`
	MaxAgeMs         int64   `json:"maxAgeMs,omitempty"`
	NextFireAt       int64   `json:"nextFireAt,omitempty"`
	ScheduledFor     int64   `json:"scheduledFor,omitempty"`
	StoppedTaskID    string  `json:"task_id,omitempty"`
}

func (s *session) useTool(call block) {
	var in toolInput
	if err := json.Unmarshal(call.Input, &in); err != nil {
		s.failTool(call, err.Error())
		s.callModel()
		return
	}
	s.screen.reply(call.Name + "(" + cmp.Or(in.Command, in.Description, in.Prompt, in.ID) + ")")
	if s.allowed(in.Command) {
		s.runTool(call, in)
		return
	}
	refuse := func() {
		s.failTool(call, "User rejected tool use")
		s.interrupt("[Request interrupted by user for tool use]")
	}
	s.dialog = &dialog{
		waitingFor: "permission prompt",
		text:       []string{"Bash command", in.Description, in.Command, "This command requires approval", "", "Do you want to proceed?"},
		choices:    []choice{{"Yes", func() { s.runTool(call, in) }}, {"No", refuse}},
		hint:       "Esc to cancel · Tab to amend",
		cancel:     refuse,
	}
}

func (s *session) allowed(command string) bool {
	program, _, _ := strings.Cut(command, " ")
	return command == "" || s.mode == "bypassPermissions" || slices.Contains(s.settings.Permissions.Allow, "Bash("+program+" *)")
}

func (s *session) runTool(call block, in toolInput) {
	done := func(said string, result toolResult) {
		s.screen.result(said)
		s.log.add(entry{Message: new(userBlock(block{Type: "tool_result", ToolUseID: call.ID, Content: said})), ToolUseResult: encode(result)})
		s.callModel()
	}
	switch {
	case call.Name == "Bash" && in.Background:
		done("Running in the background (↓ to manage)", toolResult{Stdout: new(""), BackgroundTaskID: s.startCommand(shellTask, in)})
	case call.Name == "Bash":
		s.runInTurn(in.Command, func(out string) { done(cmp.Or(out, "(No output)"), toolResult{Stdout: &out}) })
	case call.Name == "Monitor":
		id := s.startCommand(monitorTask, in)
		done("Monitor started · task "+id, toolResult{TaskID: id, TimeoutMS: in.TimeoutMS, Persistent: new(false)})
	case call.Name == "Agent":
		done("Backgrounded agent (↓ to manage)", toolResult{Status: "async_launched", AgentID: s.startAgent(in)})
	case call.Name == "CronCreate":
		id := randomHex(8)
		s.addTask(scheduledTask, id, in.Cron+" · "+in.Prompt)
		next := time.Now().Add(time.Hour).UnixMilli()
		done("Scheduled "+id, toolResult{
			ID: id, Recurring: cmp.Or(in.Recurring, new(true)), Durable: new(false),
			NextFireAt: next, MaxAgeMs: (30 * 24 * time.Hour).Milliseconds(),
		})
	case call.Name == "ScheduleWakeup":
		done("Next wakeup scheduled", toolResult{ScheduledFor: s.scheduleWakeup(in).UnixMilli()})
	case call.Name == "CronDelete" && s.endTask(in.ID):
		done("Cancelled "+in.ID, toolResult{ID: in.ID})
	case call.Name == "TaskStop" && s.endTask(in.TaskID):
		done("Stopped "+in.TaskID, toolResult{StoppedTaskID: in.TaskID})
	default:
		s.failTool(call, "Error: no such tool or task")
		s.callModel()
	}
}

func (s *session) failTool(call block, why string) {
	s.log.add(entry{Message: new(userBlock(block{Type: "tool_result", ToolUseID: call.ID, Content: why, IsError: true})), ToolUseResult: encode(why)})
}

// restoreCron repeats what a tool call in a resumed transcript did to the cron jobs.
func (s *session) restoreCron(call block, resultJSON json.RawMessage) {
	var in toolInput
	var result toolResult
	if json.Unmarshal(call.Input, &in) != nil || json.Unmarshal(resultJSON, &result) != nil {
		return
	}
	switch call.Name {
	case "CronCreate":
		s.addTask(scheduledTask, result.ID, in.Cron+" · "+in.Prompt)
	case "CronDelete":
		s.endTask(result.ID)
	}
}
