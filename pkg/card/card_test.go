package card

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/worktree"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLocalCard(t *testing.T) {
	var c Card
	c.Update("", agent.History{
		Opening: "Add retries\nto the client",
		Turns:   []agent.Turn{{Text: "old"}, {FromUser: true, Text: "and jitter"}, {Text: "Looking."}, {Text: "\x1b[1mAdded.\x1b[0m"}},
		Todos:   []string{"Write tests"},
	}, worktree.State{
		Root: "/code/retry", Repository: "app", Linked: true, Branch: "retry", Ahead: 2, Dirty: 1, LastCommit: "abc1234 Retry\a",
		PullRequest: &worktree.PullRequest{Number: 7, State: "OPEN", Title: "Retries", URL: "https://example.com/7"},
	})
	const want = `# Add retries to the client

## Opening request
> Add retries
> to the client

## Last prompt
> and jitter

## Last reply
> Added.

## Open to-dos
- Write tests

## Git
- app on retry, 2 ahead, 1 uncommitted
- Last commit: abc1234 Retry
- Pull request #7 (open): Retries https://example.com/7
- Worktree: /code/retry
`
	if diff := cmp.Diff(want, c.Markdown()); diff != "" {
		t.Error(diff)
	}
	if brief := c.Brief(); !strings.Contains(brief, "- Last reply: Added.\n") || strings.Contains(brief, "Opening") {
		t.Errorf("brief:\n%s", brief)
	}
	if prompt := c.FreshPrompt(); !strings.HasSuffix(prompt, want) || !unicode.IsLetter(rune(prompt[0])) {
		t.Errorf("fresh prompt:\n%s", prompt)
	}
}

func TestFormatOneStaysReadable(t *testing.T) {
	const stored = `{"version":1,"title":"T","opening":"O","last_prompt":"P","last_reply":"R","todos":["a"],"problem":"x",
		"git":{"root":"/r","repository":"r","linked":true,"branch":"b","ahead":1,"dirty":2,"last_commit":"c","pull_request":{"number":3}},
		"summary":{"text":"S","through":9,"stale":true},"preview":{"title":"V","phase":"build","status":"s","next":["n"]},"later":0}`
	want := Card{
		Title: "T", Opening: "O", LastPrompt: "P", LastReply: "R", Todos: []string{"a"}, Problem: "x",
		Git: worktree.State{
			Root: "/r", Repository: "r", Linked: true, Branch: "b", Ahead: 1, Dirty: 2, LastCommit: "c",
			PullRequest: &worktree.PullRequest{Number: 3},
		},
		Summary: Summary{Text: "S", Through: 9, Stale: true},
		Preview: Preview{Title: "V", Phase: "build", Status: "s", Next: []string{"n"}},
	}
	encoded, err := want.Encode()
	must(t, err)
	for _, data := range []string{stored, string(encoded)} {
		got, err := Decode([]byte(data))
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for data, want := range map[string]string{`{"version":2,"title":[]}`: "later reaper", `{}`: "no version", `{"ver`: "damaged"} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%s): %v, want %q", data, err, want)
		}
	}
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffa\r\n\tb 日本\r\n":      "a\n\tb 日本",
		"a\x1b[2J\x1b[31mb":          "ab",
		"a\x1b]52;c;aGk=\ab":         "ab",
		"a\x1b]0;never ends\nb":      "a\nb",
		"a\u009b\u202e\x00\x7f\bb":   "ab",
		"a\xffb":                     "a\ufffdb",
		"\x1bPtmux;x\x1b\\  indents": "  indents",
	} {
		if got := tidy(text); got != want {
			t.Errorf("tidy(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzCardsHoldOnlyText(f *testing.F) {
	f.Add(answer)
	f.Add("Title: \x1b]0;é\x9c\u009b\n```\n**")
	f.Add(strings.Repeat("語", 50000))
	f.Fuzz(func(t *testing.T, text string) {
		var c Card
		c.Update(text, agent.History{Opening: text, Turns: []agent.Turn{{Text: text}}, Todos: []string{text}}, worktree.State{Root: text, Branch: text})
		_ = c.Adopt(text, 0)
		n, _ := parseAnswer(text)
		for _, out := range []string{c.FreshPrompt(), c.Brief(), c.Title, c.Summary.Text, n.body, n.preview.Title} {
			control := strings.ContainsFunc(out, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
			if control || !utf8.ValidString(out) || len(out) > 64<<10 {
				t.Fatalf("%q", out)
			}
		}
	})
}
