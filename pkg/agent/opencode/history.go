package opencode

import (
	"fmt"
	"path/filepath"

	"github.com/reaper/reaper/pkg/agent"
)

// history is the end of a conversation, as plugin.js saves it. The conversation
// itself is in opencode's database, so there is no transcript to protect.
type history struct {
	End      agent.Cursor `json:"end"`
	Opening  string       `json:"opening"`
	Summary  string       `json:"summary"`
	Messages []struct {
		At   agent.Cursor `json:"at"`
		Role string       `json:"role"` // "user", "assistant" or "summary"
		Text string       `json:"text"`
	} `json:"messages"`
	Todos []string `json:"todos"`
}

func historyPath(c agent.Conversation) string {
	return filepath.Join(c.Home, "reaper", "history", filepath.Base(c.ID)+".json")
}

// History implements [agent.Agent]. A cursor is the time of a message, in Unix milliseconds.
func (Agent) History(c agent.Conversation, from agent.Cursor) (agent.History, error) {
	var saved history
	if err := readPluginFile(historyPath(c), &saved); err != nil {
		return agent.History{}, fmt.Errorf("reading what the opencode plugin saved: %w", err)
	}
	return saved.after(from), nil
}

func (saved history) after(from agent.Cursor) agent.History {
	h := agent.History{Todos: saved.Todos, End: max(saved.End, from)}
	if from == 0 {
		// These two may be older than any message that was kept.
		h.Opening, h.Summary = saved.Opening, saved.Summary
	}
	for _, m := range saved.Messages {
		if m.At <= from {
			continue
		}
		h.Entries++
		switch {
		case m.Text == "":
		case m.Role == "summary":
			h.Summary = m.Text
		default:
			h.Turns = append(h.Turns, agent.Turn{FromUser: m.Role == "user", Text: m.Text})
			if m.Role == "user" && h.Opening == "" {
				h.Opening = m.Text
			}
		}
	}
	return h
}
