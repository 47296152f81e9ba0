// Package card makes the note that says, weeks later, what a parked session was
// about. Every session gets the part that costs nothing; a model, or the session
// itself, can add a summary. Text loses its terminal escapes on the way in.
package card

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/worktree"
)

const version = 1

// Limits, in bytes of text.
const (
	maxLine    = 300
	maxQuote   = 2000
	maxSummary = 16000
	maxTodos   = 30
)

// Card describes one session. The zero Card is ready for Update.
type Card struct {
	Title      string         `json:"title,omitempty"`
	Opening    string         `json:"opening,omitempty"`
	LastPrompt string         `json:"last_prompt,omitempty"`
	LastReply  string         `json:"last_reply,omitempty"`
	Todos      []string       `json:"todos,omitempty"`
	Git        worktree.State `json:"git,omitzero"`
	Summary    Summary        `json:"summary,omitzero"`
	Preview    Preview        `json:"preview,omitzero"`
	// Problem says why the transcript could not be read or the summary written.
	Problem string `json:"problem,omitempty"`
}

// Summary is the written account of a session.
type Summary struct {
	// Text is Markdown, or "" if there is no summary.
	Text string `json:"text"`
	// Through is how far into the conversation its writer had read.
	Through agent.Cursor `json:"through"`
	// Stale is set when the conversation may have moved on since.
	Stale bool `json:"stale,omitempty"`
}

// stored is a card as it is kept on disk.
type stored struct {
	Version int `json:"version"`
	Card
}

// Encode returns the card as JSON, with the version of its format.
func (c *Card) Encode() ([]byte, error) {
	return json.MarshalIndent(stored{Version: version, Card: *c}, "", "  ")
}

// Decode reads what Encode wrote. No data at all is the zero Card.
func Decode(data []byte) (Card, error) {
	if len(data) == 0 {
		return Card{}, nil
	}
	var s stored
	err := json.Unmarshal(data, &s)
	switch {
	case s.Version > version:
		return Card{}, fmt.Errorf("the card has format %d, from a later reaper; this one reads up to %d", s.Version, version)
	case err != nil:
		return Card{}, fmt.Errorf("the card is damaged: %w", err)
	case s.Version < 1:
		return Card{}, errors.New("the card is damaged: it has no version")
	}
	return s.Card, nil
}

// Update fills in what costs nothing, from the whole conversation's history.
// A summary is kept, and marked stale if the last exchange is a new one.
func (c *Card) Update(title string, h agent.History, git worktree.State) {
	prompt, reply := lastExchange(h.Turns)
	if c.Summary.Text != "" && h.End != c.Summary.Through && (prompt != c.LastPrompt || reply != c.LastReply) {
		c.Summary.Stale = true
	}
	c.Opening = abridge(tidy(h.Opening), maxQuote)
	c.Title = cmp.Or(Line(title), Line(h.Opening))
	c.LastPrompt, c.LastReply = prompt, reply
	c.Todos = lines(h.Todos, maxTodos)
	c.Git = git
	c.Problem = ""
	if err := unreadable(h); err != nil {
		c.Problem = err.Error()
	}
}

// lastExchange returns the last prompt, and the last reply if one followed it.
func lastExchange(turns []agent.Turn) (prompt, reply string) {
	for _, turn := range turns {
		if turn.FromUser {
			prompt, reply = turn.Text, ""
		} else {
			reply = turn.Text
		}
	}
	return abridge(tidy(prompt), maxQuote), abridge(tidy(reply), maxQuote)
}

// unreadable is the sign that an agent has changed its transcript format.
func unreadable(whole agent.History) error {
	if whole.Entries > 0 && len(whole.Turns) == 0 && whole.Summary == "" {
		return fmt.Errorf("the transcript has %d entries but no readable turn; its format may be newer than this reaper", whole.Entries)
	}
	return nil
}
