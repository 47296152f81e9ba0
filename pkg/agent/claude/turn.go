package claude

import (
	"cmp"
	"strings"
)

// maxReply bounds the memo. A longer reply is never cut, since what was left
// out might be a question: its turn counts as unfinished.
const maxReply = 16 << 10

// turn is how the conversation's last turn stands.
type turn struct {
	// MessageID names the last reply, each of whose blocks is an entry.
	MessageID  string `json:"message_id,omitzero"`
	Reply      string `json:"reply,omitzero"`
	TooLong    bool   `json:"too_long,omitzero"`
	Unfinished string `json:"unfinished,omitzero"`
	// Open is set when the model has yet to have its last word.
	Open bool `json:"open,omitzero"`
}

func (t *turn) add(e *entry) {
	switch text := e.text(); {
	case e.IsAPIError:
		*t = turn{Unfinished: "the last turn ended in an API error"}
	case e.Type == "assistant":
		t.addReply(e)
	case strings.HasPrefix(text, "[Request interrupted"):
		*t = turn{Unfinished: "the last turn was interrupted"}
	case strings.HasPrefix(text, "Stop hook feedback"):
		*t = turn{Unfinished: hookFeedback}
	case e.Type == "system" || isMarkup(text):
		*t = turn{Unfinished: "a command or a notice followed the last reply"}
	default:
		// What a command such as /context reports is written as if said, and gets no reply.
		*t = turn{Unfinished: "the last turn did not end with a reply", Open: !e.IsMeta}
	}
}

func (t *turn) addReply(e *entry) {
	if e.Message.ID == "" || e.Message.ID != t.MessageID {
		*t = turn{MessageID: e.Message.ID}
	}
	t.Reply = strings.TrimSpace(t.Reply + "\n\n" + e.text())
	if t.TooLong || len(t.Reply) > maxReply {
		t.Reply, t.TooLong = "", true
	}
	switch t.Open = e.Message.StopReason == "tool_use"; {
	case e.Message.StopReason != "end_turn":
		t.Unfinished = "the last reply did not end its turn"
	case t.TooLong:
		t.Unfinished = "the last reply is too long to judge"
	default:
		t.Unfinished = ""
	}
}

const hookFeedback = "a stop hook had something to say after the last reply"

func (t *turn) addHooks(e *entry) {
	if len(e.HookErrors) > 0 || len(e.HookContext) > 0 || e.PreventedContinuation {
		*t = turn{Unfinished: hookFeedback}
	}
}

// outcome returns the reply that ended the turn cleanly, or why there is none.
func (t *turn) outcome() (reply, unfinished string) {
	if t.Unfinished != "" || t.Reply == "" {
		return "", cmp.Or(t.Unfinished, "there is no final reply")
	}
	return t.Reply, ""
}

// isMarkup tells what Claude Code writes in the user's name from a prompt.
func isMarkup(text string) bool {
	for _, tag := range []string{"<command-", "<local-command-", "<bash-", "<task-notification>", "<system-reminder>"} {
		if strings.HasPrefix(text, tag) {
			return true
		}
	}
	return false
}
