package card

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
)

// Limits on what a model is sent, in bytes, which are never fewer than characters.
const (
	maxInput      = 60000
	maxOpening    = 5000
	maxCompaction = 14000
	maxTurn       = 4000
)

// MaxSummaryFile is the most bytes that Adopt accepts.
const MaxSummaryFile = 1 << 20

// Model puts one question to a language model.
type Model func(ctx context.Context, instructions, input string) (string, error)

// Reader returns what a session said after from.
type Reader func(from agent.Cursor) (agent.History, error)

// Summarize brings the summary and the preview up to date, in one call at most.
// With a summary already there, the model gets only that and the newer turns,
// and is not called if there are none.
//
// Store the card even after an error: the old summary is then marked stale,
// Problem says what went wrong, and the next call tries again.
func (c *Card) Summarize(ctx context.Context, read Reader, ask Model) error {
	if c.Summary.Text == "" {
		return c.Rewrite(ctx, read, ask)
	}
	h, err := read(c.Summary.Through)
	switch {
	case err != nil:
	case h.End < c.Summary.Through: // this is not the transcript that was summarised
		return c.Rewrite(ctx, read, ask)
	case c.Summary.Through == 0 && unreadable(h) != nil:
		err = unreadable(h)
	case len(h.Turns) > 0:
		// The first new prompt is not the session's opening request, a compaction
		// summary would only retell the old card, and Update saw all the to-dos.
		h.Opening, h.Summary, h.Todos = "", "", c.Todos
		err = c.write(ctx, ask, c.asNote(), h)
	}
	return c.settle(err)
}

// Rewrite is Summarize from the start of the conversation, ignoring any summary.
func (c *Card) Rewrite(ctx context.Context, read Reader, ask Model) error {
	h, err := read(0)
	switch {
	case err != nil:
	case unreadable(h) != nil:
		err = unreadable(h)
	case len(h.Turns) == 0 && h.Summary == "":
		err = errors.New("the conversation is empty")
	default:
		err = c.write(ctx, ask, "", h)
	}
	return c.settle(err)
}

// RewritePreview makes the preview again from the summary alone, which it leaves
// as it is. After an error the card is unchanged.
func (c *Card) RewritePreview(ctx context.Context, ask Model) error {
	if c.Summary.Text == "" {
		return errors.New("there is no summary to make a preview from")
	}
	n, err := askForNote(ctx, ask, excerpt(c.asNote(), agent.History{}))
	if err == nil {
		c.Preview = n.preview
	}
	return err
}

// Adopt takes Markdown that a session wrote about itself as its summary, current
// up to through. Lines at its top labelled "Title:", "Phase:" and "Status:", and
// the list under a "Next steps" heading, give the preview; all may be missing.
func (c *Card) Adopt(markdown string, through agent.Cursor) error {
	if len(markdown) > MaxSummaryFile {
		return errors.New("the summary is larger than 1 MiB")
	}
	if strings.ContainsRune(markdown, 0) {
		return errors.New("the summary is not UTF-8 text")
	}
	n := parseNote(strings.Split(tidy(markdown), "\n"))
	if n.body == "" {
		return errors.New("the summary is empty")
	}
	c.Summary, c.Preview, c.Problem = Summary{Text: n.body, Through: through}, n.preview, ""
	return nil
}

func (c *Card) write(ctx context.Context, ask Model, previous string, h agent.History) error {
	n, err := askForNote(ctx, ask, excerpt(previous, h))
	if err == nil {
		c.Summary, c.Preview = Summary{Text: n.body, Through: h.End}, n.preview
	}
	return err
}

func askForNote(ctx context.Context, ask Model, input string) (note, error) {
	answer, err := ask(ctx, instructions, input)
	if err != nil {
		return note{}, fmt.Errorf("asking the model: %w", err)
	}
	return parseAnswer(answer)
}

// settle records how an attempt ended.
func (c *Card) settle(err error) error {
	c.Summary.Stale, c.Problem = err != nil && c.Summary.Text != "", ""
	if err != nil {
		c.Problem = Line(err.Error())
	}
	return err
}

// asNote gives the summary back in the form in which the model wrote it.
func (c *Card) asNote() string {
	p := c.Preview
	if p.Title == "" {
		return c.Summary.Text
	}
	return fmt.Sprintf("Title: %s\nPhase: %s\nStatus: %s\n\n%s", p.Title, p.Phase, p.Status, c.Summary.Text)
}

// excerpt is the model's input: the background, then as many of the newest turns as fit.
func excerpt(previous string, h agent.History) string {
	background := tagged("previous_note", previous, maxSummary+3*maxLine) +
		tagged("opening_request", h.Opening, maxOpening) +
		tagged("summary_of_earlier_turns", h.Summary, maxCompaction) +
		tagged("open_todos", strings.Join(lines(h.Todos, maxTodos), "\n"), maxTurn)
	room := maxInput - len(background)
	var turns []string
	for _, turn := range slices.Backward(h.Turns) {
		speaker := "agent"
		if turn.FromUser {
			speaker = "developer"
		}
		block := tagged(speaker, turn.Text, maxTurn)
		if room -= len(block); room < 0 {
			break
		}
		turns = append(turns, block)
	}
	slices.Reverse(turns)
	return background + strings.Join(turns, "")
}

func tagged(tag, text string, limit int) string {
	if text = abridge(tidy(text), limit); text == "" {
		return ""
	}
	return fmt.Sprintf("<%s>\n%s\n</%[1]s>\n", tag, text)
}
