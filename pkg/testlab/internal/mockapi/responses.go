package mockapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strings"
)

// responsesRequest is a call to OpenAI's Responses API, which Codex uses.
type responsesRequest struct {
	Model        string
	Instructions string
	Thread       string `json:"prompt_cache_key"`
	Reasoning    struct{ Effort string }
	Text         struct{ Format struct{ Type string } }
	Tools        []responsesTool
	Input        []struct {
		Type, Role string
		Content    content
		Tools      []responsesTool // newer models are offered them here
	}
}

// responsesTool is a tool, or a namespace of them.
type responsesTool struct {
	Type, Name string
	Tools      []responsesTool
}

// toolNames spells each tool as a script does: "namespace.name".
func toolNames(prefix string, tools []responsesTool) (names []string) {
	for _, tool := range tools {
		if tool.Type == "namespace" {
			names = append(names, toolNames(tool.Name+".", tool.Tools)...)
		} else {
			names = append(names, prefix+cmp.Or(tool.Name, tool.Type))
		}
	}
	return names
}

func (b responsesRequest) record() Request {
	r := Request{Kind: Turn, Session: b.Thread, Model: b.Model, Effort: b.Reasoning.Effort, System: b.Instructions}
	if b.Text.Format.Type != "" { // a title is asked for as JSON
		r.Kind = Chore
	}
	r.Tools = toolNames("", b.Tools)
	for _, item := range b.Input {
		r.Tools = append(r.Tools, toolNames("", item.Tools)...)
		if strings.HasSuffix(item.Type, "_output") {
			r.Messages = append(r.Messages, toolResult)
		} else if item.Role != "" {
			r.Messages = append(r.Messages, item.Content.message(item.Role))
		}
	}
	return r
}

func (s *Server) serveResponses(w http.ResponseWriter, req *http.Request) {
	var body responsesRequest
	if !decode(w, req, &body) {
		return
	}
	if r, ok := s.answer(w, body.record(), codexTools); ok {
		streamResponse(req.Context(), w, r)
	}
}

func streamResponse(ctx context.Context, w http.ResponseWriter, r reply) {
	send, id := typedEvents(w), rand.Text()
	send("response.created", `,"response":{"id":"resp_`+id+`"}`)
	if r.tool != "" {
		name := `"name":` + quote(r.tool)
		if space, tool, found := strings.Cut(r.tool, "."); found {
			name = `"namespace":` + quote(space) + `,"name":` + quote(tool)
		}
		send("response.output_item.done", `,"item":{"type":"function_call","call_id":"call_`+id+`",`+name+`,"arguments":`+quote(r.input)+`}`)
	} else {
		item := `,"item":{"type":"message","id":"msg_` + id + `","role":"assistant","content":`
		send("response.output_item.added", item+`[]}`)
		var said strings.Builder
		if !r.speak(ctx, func(text string) {
			said.WriteString(text)
			send("response.output_text.delta", `,"delta":`+quote(text))
		}) {
			return
		}
		send("response.output_item.done", item+`[{"type":"output_text","text":`+quote(said.String())+`}]}`)
	}
	send("response.completed", `,"response":{"id":"resp_`+id+`","usage":{"input_tokens":100,"output_tokens":10,"total_tokens":110}}`)
}
