package mockapi

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func (s *Server) routeAnthropic(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/messages", s.serveMessages)
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, `{"input_tokens":100}`)
	})
	mux.HandleFunc("HEAD /api/hello", func(http.ResponseWriter, *http.Request) {})
}

type messagesRequest struct {
	Model        string
	Stream       bool
	System       content
	OutputConfig struct{ Effort string } `json:"output_config"`
	Tools        []struct{ Name string }
	Messages     []struct {
		Role    string
		Content content
	}
}

// content is a list of blocks, which may be sent as one string.
type content []struct{ Type, Text string }

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{"text", text}}
		return nil
	}
	type blocks content
	return json.Unmarshal(data, (*blocks)(c))
}

var reminder = regexp.MustCompile(`(?s)<system-reminder>.*?</system-reminder>`)

func (c content) message(role string) Message {
	m := Message{Role: role}
	for _, block := range c {
		m.ToolResult = m.ToolResult || block.Type == "tool_result"
		if text := strings.TrimSpace(reminder.ReplaceAllString(block.Text, "")); text != "" {
			m.Texts = append(m.Texts, text)
		}
	}
	return m
}

func (m messagesRequest) record(header http.Header) Request {
	r := Request{
		Kind:    Turn,
		Session: header.Get("X-Claude-Code-Session-Id"),
		Model:   m.Model,
		Effort:  m.OutputConfig.Effort,
		System:  strings.Join(m.System.message("system").Texts, "\n"),
	}
	for _, tool := range m.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, message := range m.Messages {
		r.Messages = append(r.Messages, message.Content.message(message.Role))
	}
	switch {
	case strings.Contains(header.Get("User-Agent"), "sdk-cli"):
		r.Kind = OneShot
	case len(r.Tools) == 0 || strings.Contains(r.Prompt(), suggestionMark):
		r.Kind = Chore
	}
	return r
}

func (s *Server) serveMessages(w http.ResponseWriter, req *http.Request) {
	var body messagesRequest
	if !decode(w, req, &body) {
		return
	}
	switch r, ok := s.answer(w, body.record(req.Header), claudeTools); {
	case !ok:
	case body.Stream:
		streamReply(req.Context(), w, body.Model, r)
	default:
		writeJSON(w, http.StatusOK, assistantMessage(body.Model, `{"type":"text","text":`+quote(r.text)+`}`, `"end_turn"`))
	}
}

func setUsageLimit(header http.Header, seconds int) {
	reset := strconv.FormatInt(time.Now().Unix()+int64(seconds), 10)
	header.Set("X-Should-Retry", "false")
	for name, value := range map[string]string{
		"Status": "rejected", "Reset": reset, "Representative-Claim": "five_hour", "Overage-Status": "rejected",
		"Overage-Disabled-Reason": "org_level_disabled", "5h-Status": "rejected", "5h-Reset": reset, "5h-Utilization": "1.0",
	} {
		header.Set("Anthropic-Ratelimit-Unified-"+name, value)
	}
}

func streamReply(ctx context.Context, w http.ResponseWriter, model string, r reply) {
	send := typedEvents(w)
	say := func(text string) {
		send("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":`+quote(text)+`}`)
	}

	send("message_start", `,"message":`+assistantMessage(model, "", "null"))
	stop := "end_turn"
	if r.tool != "" {
		stop = "tool_use"
		send("content_block_start", `,"index":0,"content_block":{"type":"tool_use","id":"toolu_`+rand.Text()+`","name":`+quote(r.tool)+`,"input":{}}`)
		send("content_block_delta", `,"index":0,"delta":{"type":"input_json_delta","partial_json":`+quote(r.input)+`}`)
	} else {
		send("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
		if !r.speak(ctx, say) {
			return
		}
	}
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":"`+stop+`","stop_sequence":null},"usage":{"output_tokens":10}`)
	send("message_stop", "")
}

func assistantMessage(model, blocksJSON, stopJSON string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[%s],`+
		`"stop_reason":%s,"stop_sequence":null,"usage":{"input_tokens":100,"output_tokens":1}}`,
		rand.Text(), quote(model), blocksJSON, stopJSON)
}
