package claude

import (
	"cmp"
	"slices"
	"strings"
)

// call is a tool call that has yet to be answered.
type call struct {
	Tool string `json:"tool"`
	Peer string `json:"peer,omitzero"` // that it asks for an idle notice
}

// addCalls pairs tool calls with their results, which do not name their tool.
func (d *digest) addCalls(e *entry) error {
	if e.Type == "user" && !e.IsMeta && !e.Message.Content.has("tool_result") {
		clear(d.Calls)
	}
	d.noteMCPCall(e)
	var errs []error
	for _, b := range e.Message.Content {
		switch b.Type {
		case "tool_use":
			errs = append(errs, put(&d.Calls, b.ID, newCall(b)))
		case "tool_result":
			if !b.IsError {
				errs = append(errs, d.answered(d.Calls[b.ToolUseID], b, e))
			}
			delete(d.Calls, b.ToolUseID)
		}
	}
	if len(d.Calls) > 0 && e.Message.StopReason == "end_turn" {
		d.Turn = turn{Unfinished: "a tool call was never answered"}
	}
	return cmp.Or(errs...)
}

// noteMCPCall keeps the time of the process's first call to an MCP server, whoever made it.
func (d *digest) noteMCPCall(e *entry) {
	calls := slices.ContainsFunc(e.Message.Content, func(b block) bool { return b.Type == "tool_use" && strings.HasPrefix(b.Name, mcpPrefix) })
	if calls && d.live(e) && (d.FirstMCPCall.IsZero() || e.Timestamp.Before(d.FirstMCPCall)) {
		d.FirstMCPCall = e.Timestamp
	}
}

func newCall(b block) call {
	if toolEffect(b.Name) == mayAwaitPeer {
		return call{Tool: b.Name, Peer: awaitedPeer(b.Input)}
	}
	return call{Tool: b.Name}
}

// answered takes in result, the block of e that answers c with success.
func (d *digest) answered(c call, result block, e *entry) error {
	if c.Peer != "" && d.live(e) {
		return d.Waits.subscribed(c.Peer, e)
	}
	return d.Work.answered(c.Tool, result.text(), e, d.live(e))
}
