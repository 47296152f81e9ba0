package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
)

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
}

// content is a string, as a typed prompt is, or else blocks.
type content struct {
	text   string
	blocks []block
}

func (c content) MarshalJSON() ([]byte, error) { //nolint:unparam // json.Marshaler
	if c.blocks != nil {
		return encode(c.blocks), nil
	}
	return encode(c.text), nil
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &c.text)
	}
	return json.Unmarshal(data, &c.blocks)
}

// encode returns a line of JSON with < and > left alone, as JavaScript leaves them.
func encode[T any](v T) []byte {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	must(enc.Encode(v))
	return out.Bytes()
}

type message struct {
	ID         string  `json:"id,omitempty"`
	Type       string  `json:"type,omitempty"`
	Role       string  `json:"role"`
	Model      string  `json:"model,omitempty"`
	Content    content `json:"content"`
	StopReason string  `json:"stop_reason,omitempty"`
}

func userText(text string) message { return message{Role: "user", Content: content{text: text}} }

func userBlock(b block) message { return message{Role: "user", Content: content{blocks: []block{b}}} }

func assistantBlock(model string, b block) message {
	m := message{ID: "msg_" + randomHex(20), Type: "message", Role: "assistant", Model: model, StopReason: "end_turn"}
	m.Content.blocks = []block{b}
	if b.Type == "tool_use" {
		m.StopReason = "tool_use"
	}
	return m
}

type toolName struct {
	Name string `json:"name"`
}

type request struct {
	Model        string     `json:"model"`
	Stream       bool       `json:"stream"`
	System       string     `json:"system"`
	Tools        []toolName `json:"tools"`
	Messages     []message  `json:"messages"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config"`
}

func newRequest(opts options, model string, messages []message) request {
	r := request{Model: model, Stream: true, Messages: slices.Clone(messages)}
	r.System = cmp.Or(opts.value("system-prompt"), "You are a stand-in.") + "\n" + opts.value("append-system-prompt")
	r.OutputConfig.Effort = cmp.Or(opts.value("effort"), "medium")

	names := func(flags ...string) (list []string) {
		for _, flag := range flags {
			list = append(list, strings.Split(strings.Join(opts.flags[flag], ","), ",")...)
		}
		return list
	}
	for tool := range strings.FieldsSeq("Agent Bash CronCreate CronDelete Monitor ScheduleWakeup TaskStop WebFetch WebSearch") {
		offered := !opts.has("tools") || slices.Contains(names("tools"), tool)
		if offered && !slices.Contains(names("disallowedTools", "disallowed-tools"), tool) {
			r.Tools = append(r.Tools, toolName{tool})
		}
	}
	return r
}

// send calls the model and returns the one block of its reply.
func (r request) send(ctx context.Context, sessionID, entrypoint string) (block, error) {
	url := os.Getenv("ANTHROPIC_BASE_URL") + "/v1/messages?beta=true"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encode(r)))
	if err != nil {
		return block{}, err
	}
	req.Close = true
	req.Header.Set("User-Agent", "claude-cli/"+version+" (external, "+entrypoint+")")
	req.Header.Set("X-Claude-Code-Session-Id", sessionID)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return block{}, fmt.Errorf("API Error: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		var body struct{ Error struct{ Message string } }
		_ = json.NewDecoder(resp.Body).Decode(&body) // the status alone will do
		return block{}, fmt.Errorf("API Error: %d %s", resp.StatusCode, body.Error.Message)
	}
	return readStream(resp.Body)
}

func readStream(body io.Reader) (reply block, err error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok {
			continue
		}
		var event struct {
			Block *block `json:"content_block"`
			Delta struct {
				Text string
				JSON string `json:"partial_json"`
			}
		}
		if err := json.Unmarshal(data, &event); err != nil {
			return reply, err
		}
		if event.Block != nil {
			reply = *event.Block
			reply.Input = nil
		}
		reply.Text += event.Delta.Text
		reply.Input = append(reply.Input, event.Delta.JSON...)
	}
	return reply, lines.Err()
}
