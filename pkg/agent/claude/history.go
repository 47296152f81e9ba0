package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

const (
	maxHistory = 256 << 10
	maxTurn    = 32 << 10
	// turnCost counts a turn's own size, so that tiny ones are bounded too.
	turnCost = 32
)

var (
	queuedMarkers = markers{`"queued_command"`}
	skillPrompt   = regexp.MustCompile(`(?s)^<command-message>.*?<command-name>(.*?)</command-name>(?:\s*<command-args>(.*?)</command-args>)?`)
)

// History implements agent.Agent. A cursor is an offset in the transcript.
func (Agent) History(c agent.Conversation, from agent.Cursor) (agent.History, error) {
	if c.Transcript == "" {
		return agent.History{}, fmt.Errorf("conversation %s has no transcript", c.ID)
	}
	file, size, err := jsonl.Open(c.Transcript)
	if err != nil {
		return agent.History{}, err
	}
	defer file.Close()
	if int64(from) > size {
		from = 0 // the file was replaced, and the cursor means nothing in it
	}
	story := story{History: agent.History{End: from}}
	lines := jsonl.NewScanner(file, int64(from), size)
	for lines.Scan() {
		story.addLine(lines)
	}
	story.Todos = story.todos.open()
	return story.History, lines.Err()
}

// story is a History being gathered.
type story struct {
	agent.History
	size  int
	exit  exitFilter
	todos todoList
}

func (s *story) addLine(lines *jsonl.Scanner) {
	line, _ := lines.Line()
	s.todos.add(line)
	e, err := decodeLine(lines)
	switch {
	case (e.Type == "" || e.Type == "attachment") && queuedMarkers.in(line):
		s.addTurn(true, queuedPrompt(line))
	case !e.spoken() || err == nil && s.exit.drops(e):
	default:
		s.Entries, s.End = s.Entries+1, agent.Cursor(lines.Offset())
		if err == nil && !e.IsSidechain {
			s.addEntry(e)
		}
	}
}

func (s *story) addEntry(e *entry) {
	switch {
	case e.IsCompactSummary:
		s.Summary = clip(e.text(), maxTurn)
	case e.Type == "assistant" && !e.synthetic():
		s.addTurn(false, e.text())
	case e.Type == "user" && !e.IsMeta && cmp.Or(e.Origin.Kind, "human") == "human":
		s.addTurn(true, prompt(e.Message.Content))
	}
}

func (s *story) addTurn(fromUser bool, text string) {
	if text = clip(strings.TrimSpace(text), maxTurn); text == "" {
		return
	}
	if fromUser {
		s.Opening = cmp.Or(s.Opening, text)
	}
	s.Turns = append(s.Turns, agent.Turn{FromUser: fromUser, Text: text})
	for s.size += len(text) + turnCost; s.size > maxHistory; s.Turns = s.Turns[1:] {
		s.size -= len(s.Turns[0].Text) + turnCost
		s.Turns[0] = agent.Turn{}
	}
}

// prompt returns the part of a user entry that the user typed.
func prompt(c content) string {
	if match := skillPrompt.FindStringSubmatch(c.text()); match != nil {
		return match[1] + " " + match[2]
	}
	return slices.DeleteFunc(c, func(b block) bool {
		return isMarkup(b.Text) || strings.HasPrefix(b.Text, "[Request interrupted")
	}).text()
}

// queuedPrompt returns what was typed during a turn, which is kept as an attachment.
func queuedPrompt(line []byte) string {
	var e struct {
		Attachment struct {
			CommandMode string  `json:"commandMode"`
			IsMeta      bool    `json:"isMeta"`
			Prompt      content `json:"prompt"`
		} `json:"attachment"`
	}
	if json.Unmarshal(line, &e) != nil || e.Attachment.CommandMode != "prompt" || e.Attachment.IsMeta {
		return ""
	}
	return prompt(e.Attachment.Prompt)
}
