package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// A transcript may hold up to jsonl.MaxFile bytes, in lines of any length: jsonl
// cuts their long strings, and gives up only on 4 MiB of other JSON in one line.
// It may leave up to maxOpen jobs, tasks and tool calls open. Past any of these
// limits it is unreadable.
const maxOpen = 1000

// errTorn marks a line that is not JSON, as a crash or a full disk leaves.
var errTorn = errors.New("a line is not valid JSON")

// entry is one line of a transcript, with the fields of all the types we read.
type entry struct {
	Type      string    `json:"type"`
	Subtype   string    `json:"subtype"`
	Timestamp time.Time `json:"timestamp"`
	SessionID string    `json:"sessionId"`
	UUID      string    `json:"uuid"`
	LeafUUID  string    `json:"leafUuid"`
	// FirstSessionID is the conversation that the writing process began with.
	FirstSessionID string `json:"session_id"`

	Message struct {
		ID         string  `json:"id"`
		Model      string  `json:"model"`
		StopReason string  `json:"stop_reason"`
		Content    content `json:"content"`
	} `json:"message"`
	Origin struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	IsMeta           bool            `json:"isMeta"`
	IsSidechain      bool            `json:"isSidechain"`
	IsCompactSummary bool            `json:"isCompactSummary"`
	IsAPIError       bool            `json:"isApiErrorMessage"`
	RequestedModel   string          `json:"requestedModel"`
	Effort           effort          `json:"effort"`
	PermissionMode   string          `json:"permissionMode"`
	ToolUseResult    json.RawMessage `json:"toolUseResult"`
	QuotaLimits      struct {
		ResetsAt millis `json:"resetsAt"` // in seconds
	} `json:"quotaLimits"`
	Attachment struct {
		Type   string   `json:"type"`
		Met    bool     `json:"met"`
		Failed bool     `json:"failed"`
		Names  []string `json:"names"`
	} `json:"attachment"`

	Content               content           `json:"content"`
	TaskID                string            `json:"taskId"`
	TaskKind              string            `json:"taskKind"`
	HookErrors            []json.RawMessage `json:"hookErrors"`
	HookContext           []json.RawMessage `json:"hookAdditionalContext"`
	PreventedContinuation bool              `json:"preventedContinuation"`

	CustomTitle     string          `json:"customTitle"`
	AITitle         string          `json:"aiTitle"`
	WorktreeSession json.RawMessage `json:"worktreeSession"`
	StartTime       millis          `json:"startTime"`
	TotalDuration   millis          `json:"totalDuration"`
}

// readAttachments are the attachments that we depend on. The rest is context for the model.
var readAttachments = []string{"goal_status", "skill_listing"}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	ToolUseID string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
	Input     json.RawMessage `json:"input"`
	Result    json.RawMessage `json:"content"`
}

// text returns the beginning of what a tool's result told the model, still escaped as JSON.
func (b block) text() string { return string(b.Result[:min(len(b.Result), 1024)]) }

// content is a list of blocks, or a string that stands for one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if b.Type == "text" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func (c content) has(blockType string) bool {
	return slices.ContainsFunc(c, func(b block) bool { return b.Type == blockType })
}

// kind is e's name in knownEntries.
func (e *entry) kind() string {
	if e.Type == "system" {
		return "system/" + e.Subtype
	}
	return e.Type
}

// spoken reports whether e is a conversation entry.
func (e *entry) spoken() bool {
	return e.Type == "user" || e.Type == "assistant" || e.Type == "system" && e.Subtype == "local_command"
}

func (e *entry) text() string {
	if e.Type == "user" || e.Type == "assistant" {
		return e.Message.Content.text()
	}
	return e.Content.text()
}

// synthetic reports whether Claude Code wrote the reply itself.
func (e *entry) synthetic() bool { return e.Message.Model == "<synthetic>" }

// decodeLine returns the scanner's line as an entry. Bookkeeping is an entry with
// no type, and one of an unknown type may have any shape. An error never quotes the line.
func decodeLine(lines *jsonl.Scanner) (*entry, error) {
	line, err := lines.Line()
	if isBookkeeping(line) {
		return &entry{}, nil
	}
	if err != nil {
		return &entry{}, err
	}
	e := new(entry)
	if err = json.Unmarshal(line, e); err != nil {
		// Decoding may have stopped before it came to the type.
		var head struct{ Type, Subtype string }
		if _, torn := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &head)); torn {
			return &entry{}, errTorn
		}
		e.Type, e.Subtype = head.Type, head.Subtype
	}
	switch {
	case e.Type == "":
		return e, errors.New("an entry has no type")
	case knownEntries[e.kind()] != isRead && !slices.Contains(readAttachments, e.Attachment.Type):
		return &entry{Type: e.Type, Subtype: e.Subtype, Timestamp: e.Timestamp, UUID: e.UUID, IsSidechain: e.IsSidechain}, nil
	case err != nil, e.spoken() && e.Timestamp.IsZero(), e.spoken() && e.Type != "system" && e.Message.Content == nil:
		return e, fmt.Errorf("an entry of type %s has an unknown shape", e.Type)
	}
	return e, nil
}

// exitFilter picks out the entries that /exit and resuming leave. They come of
// parking, even when it is cancelled, and so are no part of the conversation.
type exitFilter struct {
	InExit bool `json:"in_exit,omitzero"`
}

// drops must see every conversation entry, in order.
func (f *exitFilter) drops(e *entry) bool {
	text, wasInExit := e.text(), f.InExit
	if e.Type == "assistant" {
		f.InExit = false
		return e.synthetic() && !e.IsAPIError
	}
	f.InExit = strings.HasPrefix(text, "<command-name>/exit<")
	return f.InExit || strings.HasPrefix(text, "<local-command-caveat>") ||
		wasInExit && strings.HasPrefix(text, "<local-command-stdout>")
}
