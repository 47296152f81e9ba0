package card

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/worktree"
)

const (
	body = "## Goal\nRetry uploads.\n\n## Done\n- Backoff\n```sh\nmake test\n```\n\n" +
		"## Next steps\n1. Jitter\n   - full\n2. Docs\n- Release\n- Celebrate\n\n## Gotchas\n- None"
	answer = "Title: Upload retries\nPhase: wrap-up\nStatus: Nearly there\n\n" + body
)

var preview = Preview{Title: "Upload retries", Phase: "wrap-up", Status: "Nearly there", Next: []string{"Jitter", "Docs", "Release"}}

// session is a conversation and a model. An empty entry is one that gives no turn.
type session struct {
	entries []string
	answer  string
	err     error
	inputs  []string
}

func (s *session) read(from agent.Cursor) (agent.History, error) {
	h := agent.History{End: agent.Cursor(len(s.entries))}
	for _, text := range s.entries[min(from, h.End):] {
		h.Entries++
		if text != "" {
			h.Turns = append(h.Turns, agent.Turn{FromUser: true, Text: text})
			h.Opening = h.Turns[0].Text
		}
	}
	return h, nil
}

func (s *session) ask(_ context.Context, _, input string) (string, error) {
	s.inputs = append(s.inputs, input)
	return s.answer, s.err
}

// park adds entries, updates the card, and returns what the model was sent.
func (s *session) park(t *testing.T, c *Card, entries ...string) (string, error) {
	t.Helper()
	s.entries, s.inputs = append(s.entries, entries...), nil
	h, _ := s.read(0)
	c.Update("", h, worktree.State{})
	err := c.Summarize(t.Context(), s.read, s.ask)
	if len(s.inputs) > 1 {
		t.Errorf("%d calls", len(s.inputs))
	}
	return strings.Join(s.inputs, ""), err
}

func TestSummaryFollowsTheConversation(t *testing.T) {
	s := &session{answer: answer}
	var c Card
	input, err := s.park(t, &c, "alpha", "beta")
	must(t, err)
	if !strings.Contains(input, "alpha") || c.Summary != (Summary{Text: body, Through: 2}) || !cmp.Equal(c.Preview, preview) {
		t.Fatalf("sent %q, got %+v", input, c)
	}

	if input, err = s.park(t, &c, ""); input != "" || err != nil || c.Summary.Stale {
		t.Fatalf("with no new turn: sent %q, got %+v, %v", input, c.Summary, err)
	}

	s.err = errors.New("rate \x1b[31mlimit")
	if _, err = s.park(t, &c, "gamma"); !errors.Is(err, s.err) || c.Summary != (Summary{Text: body, Through: 2, Stale: true}) {
		t.Fatalf("after a failure: %+v, %v", c.Summary, err)
	}
	if brief := c.Brief(); !strings.Contains(brief, "Stale") || !strings.Contains(brief, "rate limit") {
		t.Errorf("the failure does not show:\n%s", brief)
	}

	s.err = nil
	input, err = s.park(t, &c)
	must(t, err)
	if want := "<previous_note>\n" + answer + "\n</previous_note>\n<developer>\ngamma\n</developer>\n"; input != want {
		t.Errorf("the retry sent %q", input)
	}
	if c.Summary != (Summary{Text: body, Through: 4}) || c.Problem != "" {
		t.Errorf("after the retry: %+v", c)
	}

	s.entries = nil
	if input, _ = s.park(t, &c, "delta"); !strings.Contains(input, "delta") || strings.Contains(input, "previous_note") {
		t.Errorf("for a shorter transcript it sent %q", input)
	}

	c.Update("", agent.History{Turns: []agent.Turn{{Text: "epsilon"}}, End: 2}, worktree.State{})
	if !c.Summary.Stale {
		t.Error("a summary that newer turns have passed is not stale")
	}
}

func TestAnUpdateIsToldOfOlderTodos(t *testing.T) {
	s := &session{entries: []string{"alpha", "beta"}, answer: answer}
	c := Card{Todos: []string{"add jitter"}, Summary: Summary{Text: body, Through: 1}}
	must(t, c.Summarize(t.Context(), s.read, s.ask))
	if input := strings.Join(s.inputs, ""); !strings.Contains(input, "add jitter") {
		t.Errorf("sent %q", input)
	}
}

func TestNothingIsSummarisedAsEmpty(t *testing.T) {
	for want, entries := range map[string][]string{"2 entries but no readable turn": {"", ""}, "is empty": nil} {
		var c Card
		input, err := (&session{answer: answer}).park(t, &c, entries...)
		if input != "" || err == nil || !strings.Contains(c.Problem, want) || c.Summary != (Summary{}) {
			t.Errorf("sent %q, got %+v, %v; want %q", input, c, err, want)
		}
	}
}

func TestExcerptKeepsTheOpeningAndTheNewestTurns(t *testing.T) {
	h := agent.History{Opening: "OPENING" + strings.Repeat("é", 1e5), Summary: "COMPACTED" + strings.Repeat("s", 1e5)}
	for i := range 100 {
		h.Turns = append(h.Turns, agent.Turn{Text: fmt.Sprintf("%s turn %d.", strings.Repeat("x", 100*i), i)})
	}
	input := excerpt("", h)
	if len(input) > maxInput || len(input) < maxInput*9/10 || strings.Contains(input, "turn 1.") {
		t.Errorf("%d bytes", len(input))
	}
	for _, want := range []string{"OPENING", "COMPACTED", "turn 98.", "turn 99."} {
		var found bool
		if _, input, found = strings.Cut(input, want); !found {
			t.Fatalf("%q is missing or out of order", want)
		}
	}
}

func TestAnswersInAnyDress(t *testing.T) {
	for _, text := range []string{
		"```markdown\n" + answer + "\n```",
		"Here is the note:\n\n```\n" + answer + "\n```\nHope it helps!",
		"Sure.\n" + strings.ReplaceAll(answer, "\n", "\r\n"),
		"**Title:** Upload retries\n**Phase**: Wrap up (mostly)\n- status: \x1b[1mNearly there\n---\n" + body,
	} {
		n, err := parseAnswer(text)
		if err != nil || n.body != body || !cmp.Equal(n.preview, preview) {
			t.Errorf("%q gave %+v, %v", text, n, err)
		}
	}
}

func TestJunkAnswersAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "Not logged in · Please run /login", `{"title": "Repo survey"}`, "Status: 529 overloaded", body,
		strings.Split(answer, "## Next")[0], strings.Replace(answer, "wrap-up", "vibing", 1), instructions,
	} {
		if n, err := parseAnswer(text); err == nil {
			t.Errorf("%q gave %+v", text, n)
		}
	}
}

func TestAdopt(t *testing.T) {
	var c Card
	must(t, c.Adopt("\ufeff"+strings.ReplaceAll(answer, "\n", "\r\n"), 1))
	if c.Summary != (Summary{Text: body, Through: 1}) || !cmp.Equal(c.Preview, preview) {
		t.Errorf("with a preview: %+v", c)
	}

	must(t, c.Adopt("Just some notes.", 1))
	s := &session{answer: answer}
	if input, err := s.park(t, &c, "alpha"); input != "" || err != nil || c.Brief() != "# alpha\n\nJust some notes.\n" {
		t.Errorf("without a preview: sent %q, got %q, %v", input, c.Brief(), err)
	}
	must(t, c.RewritePreview(t.Context(), s.ask))
	if c.Summary.Text != "Just some notes." || !cmp.Equal(c.Preview, preview) {
		t.Errorf("with the preview rewritten: %+v", c)
	}

	for _, bad := range []string{" \n", "\xff\xfeh\x00i\x00", strings.Repeat("x", MaxSummaryFile+1)} {
		if err := c.Adopt(bad, 2); err == nil || c.Summary.Through != 1 {
			t.Errorf("Adopt(%.10q): %v, through %d", bad, err, c.Summary.Through)
		}
	}
}
