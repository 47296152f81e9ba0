// Package mockapi is a model API on loopback that follows a script and records
// what it is sent, so that a test can prove a resume, or that no model was called.
//
// The newest user text picks the reply. It is one of the phrases declared here,
// or spells the reply out:
//
//	@say TEXT           answer with TEXT
//	@slow SECONDS       stream a word a second for that long
//	@error STATUS       fail with that HTTP status
//	@limit SECONDS      fail with a usage limit that resets then
//	@tool NAME {JSON}   call a tool; its result is answered with "Done."
//
// Anything else is answered with "Noted.". Each provider's wire format has a
// file of its own and a route in [Start]; the script and the record are shared.
package mockapi

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Kind says why a model was called.
type Kind string

// The kinds of request.
const (
	Turn    Kind = "turn"     // the conversation itself, or a subagent's
	OneShot Kind = "one-shot" // claude -p
	Chore   Kind = "chore"    // a title or a suggested prompt, which the agent asks for by itself
)

// Message is one message of a conversation, without its tool calls and system reminders.
type Message struct {
	Role       string
	Texts      []string
	ToolResult bool
}

// Request is one call to a model.
type Request struct {
	Kind     Kind
	Session  string
	Model    string
	Effort   string
	System   string
	Tools    []string
	Messages []Message
}

// Prompt returns the text that the user sent last, or "" after a tool result.
func (r Request) Prompt() string {
	if texts := r.lastUser().Texts; len(texts) > 0 {
		return texts[len(texts)-1]
	}
	return ""
}

// Count returns how many times the conversation holds text.
func (r Request) Count(text string) int {
	n := 0
	for _, m := range r.Messages {
		n += strings.Count(strings.Join(m.Texts, "\n"), text)
	}
	return n
}

func (r Request) lastUser() Message {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			return m
		}
	}
	return Message{}
}

// Server is a running mock. It is safe for concurrent use.
type Server struct {
	http *httptest.Server

	mu       sync.Mutex
	requests []Request
	oneShot  string
}

// Start serves on a free loopback port.
func Start() *Server {
	s := &Server{}
	mux := http.NewServeMux()
	s.routeAnthropic(mux)
	mux.HandleFunc("POST /v1/responses", s.serveResponses)
	mux.HandleFunc("POST /v1/chat/completions", s.serveChat)
	s.http = httptest.NewServer(mux)
	return s
}

// URL returns the base URL to give to an agent.
func (s *Server) URL() string { return s.http.URL }

// Close stops the server, cutting off slow replies.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Requests returns the calls so far, oldest first: those of the given kinds, or else all.
func (s *Server) Requests(kinds ...Kind) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, r.Kind)
	})
}

// AnswerOneShots makes every later claude -p call get this reply, such as
// Say("a summary") or Error(400), whatever its prompt. "" undoes it.
func (s *Server) AnswerOneShots(script string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.oneShot = script
}

// answer records a request and picks its reply. If that is a failure, answer sends it and returns false.
func (s *Server) answer(w http.ResponseWriter, request Request, tools phrasebook) (reply, bool) {
	r, err := parseScript(s.record(request, tools))
	switch {
	case err != nil:
		writeError(w, http.StatusBadRequest, "bad script: "+err.Error())
	case r.status != 0:
		if r.resets > 0 {
			setUsageLimit(w.Header(), r.resets)
		}
		writeError(w, r.status, "scripted failure")
	}
	return r, err == nil && r.status == 0
}

func (s *Server) record(r Request, tools phrasebook) (script string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	if r.Kind == OneShot && s.oneShot != "" {
		return s.oneShot
	}
	return scriptFor(r, tools)
}
