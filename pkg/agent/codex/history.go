package codex

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// historyBytes bounds the text of the turns that History keeps.
const historyBytes = 256 << 10

// History implements [agent.Agent]. A cursor is an offset in the rollout.
func (Agent) History(c agent.Conversation, from agent.Cursor) (agent.History, error) {
	file, size, err := jsonl.Open(c.Transcript)
	if err != nil {
		return agent.History{}, fmt.Errorf("reading Codex's rollout: %w", err)
	}
	defer file.Close()
	if int64(from) > size {
		return agent.History{}, fmt.Errorf("the rollout %s has shrunk from %d to %d bytes", c.Transcript, from, size)
	}
	var h historian
	end, err := scan(file, int64(from), size, h.read)
	if err != nil {
		return agent.History{}, fmt.Errorf("reading Codex's rollout: %w", err)
	}
	h.End = agent.Cursor(end)
	return h.History, nil
}

// historian gathers a History from the lines of a rollout.
type historian struct {
	agent.History
	bytes int // of text in Turns
}

func (h *historian) read(line []byte) {
	var e entry
	if json.Unmarshal(line, &e) != nil || !e.inConversation() {
		return
	}
	h.Entries++
	// The items are what the TUI showed. The messages sent to the model are
	// passed over, because Codex mixes its own context into those.
	switch p := &e.Payload; {
	case p.Item.Type == "UserMessage", p.Item.Type == "AgentMessage":
		h.add(agent.Turn{FromUser: p.Item.Type == "UserMessage", Text: string(p.Item.Content)})
	case e.kind() == "compacted":
		// The first line introduces the summary to the model.
		_, h.Summary, _ = strings.Cut(string(p.Message), "\n")
	}
}

func (h *historian) add(turn agent.Turn) {
	if turn.Text == "" {
		return
	}
	if turn.FromUser && h.Opening == "" {
		h.Opening = turn.Text
	}
	h.Turns = append(h.Turns, turn)
	h.bytes += len(turn.Text)
	for h.bytes > historyBytes && len(h.Turns) > 1 {
		h.bytes -= len(h.Turns[0].Text)
		h.Turns[0] = agent.Turn{}
		h.Turns = h.Turns[1:]
	}
}
