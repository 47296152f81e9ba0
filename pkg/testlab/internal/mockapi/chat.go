package mockapi

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
)

// chatRequest is a call to OpenAI's chat completions, which opencode uses.
type chatRequest struct {
	Model    string
	Tools    []struct{ Function struct{ Name string } }
	Messages []struct {
		Role    string
		Content content
	}
}

// toolResult stands for one in a format that gives it no user's message to be in.
var toolResult = Message{Role: "user", ToolResult: true}

func (b chatRequest) record(header http.Header) Request {
	r := Request{Kind: Turn, Session: header.Get("X-Session-Affinity"), Model: b.Model}
	if len(b.Tools) == 0 {
		r.Kind = Chore
	}
	for _, tool := range b.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	for _, m := range b.Messages {
		switch message := m.Content.message(m.Role); m.Role {
		case "system":
			r.System += strings.Join(message.Texts, "\n")
		case "tool":
			r.Messages = append(r.Messages, toolResult)
		default:
			r.Messages = append(r.Messages, message)
		}
	}
	return r
}

func (s *Server) serveChat(w http.ResponseWriter, req *http.Request) {
	var body chatRequest
	if !decode(w, req, &body) {
		return
	}
	request := body.record(req.Header)
	r, ok := s.answer(w, request, opencodeTools)
	if request.Kind == Chore {
		r.text = Title // opencode wants it bare
	}
	if ok {
		streamChat(req.Context(), w, r)
	}
}

func streamChat(ctx context.Context, w http.ResponseWriter, r reply) {
	send, id := events(w), rand.Text()
	chunk := func(deltaJSON, finishJSON string) {
		send(fmt.Sprintf(`data: {"id":"chat_%s","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`, id, deltaJSON, finishJSON))
	}
	finish := "stop"
	if r.tool != "" {
		finish = "tool_calls"
		function := `{"name":` + quote(r.tool) + `,"arguments":` + quote(r.input) + `}`
		chunk(`{"role":"assistant","tool_calls":[{"index":0,"id":"call_`+id+`","type":"function","function":`+function+`}]}`, "null")
	} else if !r.speak(ctx, func(text string) { chunk(`{"role":"assistant","content":`+quote(text)+`}`, "null") }) {
		return
	}
	chunk("{}", quote(finish))
	send("data: [DONE]")
}
