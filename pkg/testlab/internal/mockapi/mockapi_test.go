package mockapi

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func post(t *testing.T, s *Server, body string) (status int, answer string) {
	t.Helper()
	return postTo(t, s, "/v1/messages?beta=true", body)
}

func postTo(t *testing.T, s *Server, path, body string) (status int, answer string) {
	t.Helper()
	resp, err := http.Post(s.URL()+path, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(data)
}

func TestThePromptPicksTheReply(t *testing.T) {
	s := Start()
	defer s.Close()
	for _, want := range []struct {
		prompt string
		status int
		answer string
	}{
		{"Summarise the repo, please", 200, Summary},
		{"anything else", 200, "Noted."},
		{Say(`a "quote"`), 200, `"text":"a \"quote\""`},
		{Tool("CronList", ""), 200, `"stop_reason":"tool_use"`},
		{Error(529), 529, "scripted failure"},
		{"@error soon", 400, "not an HTTP error status"},
		{"@tool Bash {", 400, "not JSON"},
		{"@sing", 400, "@sing is not"},
	} {
		status, answer := post(t, s, `{"stream":true,"tools":[{"name":"Bash"}],"messages":[{"role":"user","content":`+quote(want.prompt)+`}]}`)
		if status != want.status || !strings.Contains(answer, want.answer) {
			t.Errorf("%s: got %d %s, want %d with %s", want.prompt, status, answer, want.status, want.answer)
		}
	}
}

func TestRequestsAreRecorded(t *testing.T) {
	s := Start()
	defer s.Close()
	post(t, s, `{"messages":[{"role":"user","content":"give this a title"}]}`)
	post(t, s, `{"model":"m","output_config":{"effort":"low"},"system":[{"type":"text","text":"Be brief."}],
		"tools":[{"name":"Bash"}],"messages":[
		{"role":"user","content":[{"type":"text","text":"<system-reminder>noise</system-reminder>"},{"type":"text","text":"hello"}]},
		{"role":"user","content":[{"type":"tool_result","content":"output"}]}]}`)

	want := []Request{{
		Kind: Turn, Model: "m", Effort: "low", System: "Be brief.", Tools: []string{"Bash"},
		Messages: []Message{{Role: "user", Texts: []string{"hello"}}, {Role: "user", ToolResult: true}},
	}}
	if diff := cmp.Diff(want, s.Requests(Turn)); diff != "" {
		t.Error(diff)
	}
	if n := len(s.Requests()); n != 2 {
		t.Errorf("%d requests in all, want 2", n)
	}
}

func TestTheOpenAIFormatsFollowTheScript(t *testing.T) {
	s := Start()
	defer s.Close()
	const responses, chat = "/v1/responses", "/v1/chat/completions"
	const ask = `{"role":"user","content":"` + NeedPermission + `"}`
	for _, c := range []struct{ path, body, want string }{
		{responses, `{"input":[` + ask + `]}`, `"name":"exec_command"`},
		{responses, `{"input":[` + ask + `,{"type":"function_call_output"}]}`, `"text":"Done."`},
		{responses, `{"input":[{"role":"user","content":"` + Delegate + `"}]}`, `"namespace":"multi_agent_v1","name":"spawn_agent"`},
		{responses, `{"text":{"format":{"type":"json_schema"}},"input":[` + ask + `]}`, `\"title\": \"` + Title},
		{chat, `{"tools":[{}],"messages":[` + ask + `]}`, `"name":"bash"`},
		{chat, `{"tools":[{}],"messages":[` + ask + `,{"role":"tool","content":"output"}]}`, `"content":"Done."`},
		{chat, `{"messages":[` + ask + `]}`, `"content":"` + Title + `"`},
	} {
		if _, answer := postTo(t, s, c.path, c.body); !strings.Contains(answer, c.want) {
			t.Errorf("%s %s: got %s, want %s in it", c.path, c.body, answer, c.want)
		}
	}
}
