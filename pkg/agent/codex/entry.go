package codex

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// entry is one line of a rollout, with the fields of every kind that matters here.
type entry struct {
	Timestamp time.Time `json:"timestamp"`
	Ordinal   int64     `json:"ordinal"`
	Type      string    `json:"type"`
	Payload   struct {
		Type string `json:"type"`

		// session_meta, turn_context and thread_settings_applied
		ID       string `json:"id"`
		Parent   string `json:"parent_thread_id"`
		Version  string `json:"cli_version"`
		Dir      string `json:"cwd"`
		Settings struct {
			Dir string `json:"cwd"`
		} `json:"thread_settings"`

		// task_started, task_complete, turn_aborted and thread_goal_updated
		TurnID      string `json:"turn_id"`
		Attribution struct {
			Trigger string `json:"turn_trigger"`
		} `json:"turn_attribution"`
		Goal struct {
			Status string `json:"status"`
		} `json:"goal"`

		// tool calls and their outputs
		Name      string  `json:"name"`
		Namespace string  `json:"namespace"`
		Script    content `json:"input"`
		CallID    string  `json:"call_id"`
		Arguments content `json:"arguments"`
		Output    content `json:"output"`

		// item_completed and compacted
		Item struct {
			Type    string  `json:"type"`
			Content content `json:"content"`
		} `json:"item"`
		Message content `json:"message"`
	} `json:"payload"`
}

// kind returns the most specific of the entry's two types.
func (e *entry) kind() string {
	if e.Payload.Type != "" {
		return e.Payload.Type
	}
	return e.Type
}

// fullKind spells the entry's types as the table of entries does.
func (e *entry) fullKind() string {
	return strings.TrimRight(e.Type+"/"+e.Payload.Type+"/"+e.Payload.Item.Type, "/")
}

// inConversation tells what was said and done from settings and accounting.
func (e *entry) inConversation() bool {
	switch e.kind() {
	case "task_started", "task_complete", "turn_aborted", "item_completed", "compacted":
		return true
	}
	return e.Type == "response_item"
}

// content is text that Codex writes as a string or as a list of parts. The same
// field names hold other shapes in other entries, and those give no text.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct {
		Text string `json:"text"`
	}
	if json.Unmarshal(data, (*string)(c)) == nil || json.Unmarshal(data, &parts) != nil {
		return nil
	}
	var texts []string
	for _, part := range parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}

// follow visits the lines that a file has gained since from, and returns the new
// mark. If the file has been replaced, it calls restart and visits them all.
func follow(path string, from jsonl.Mark, restart func(), visit func(line []byte)) (jsonl.Mark, error) {
	file, size, err := jsonl.Open(path)
	if err != nil {
		return jsonl.Mark{}, err
	}
	defer file.Close()
	if !from.Holds(file) {
		restart()
		from = jsonl.Mark{}
	}
	end, err := scan(file, from.Offset, size, visit)
	if err != nil {
		return jsonl.Mark{}, err
	}
	return jsonl.MarkAt(file, end)
}

// scan visits the whole lines between two offsets, and returns where they end.
func scan(file *os.File, from, size int64, visit func(line []byte)) (int64, error) {
	lines := jsonl.NewScanner(file, from, size)
	for lines.Scan() {
		// What is left of a line that is too long is not JSON, and is found damaged.
		line, _ := lines.Line()
		visit(line)
	}
	return lines.Offset(), lines.Err()
}
