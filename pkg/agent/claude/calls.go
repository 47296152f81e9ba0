package claude

import (
	"cmp"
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
	var errs []error
	for _, b := range e.Message.Content {
		switch b.Type {
		case "tool_use":
			errs = append(errs, put(&d.Calls, b.ID, newCall(b)))
			if d.live(e) && strings.HasPrefix(b.Name, mcpPrefix) {
				d.FirstMCPCall = cmp.Or(d.FirstMCPCall, e.Timestamp)
			}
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
