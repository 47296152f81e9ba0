package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Heading is the best title that the card has, on one line, or "".
func (c *Card) Heading() string { return Line(cmp.Or(c.Preview.Title, c.Title)) }

// Markdown renders the whole card.
func (c *Card) Markdown() string {
	return document(
		c.top(),
		c.Summary.Text,
		section("Opening request", quote(c.Opening)),
		section("Last prompt", quote(c.LastPrompt)),
		section("Last reply", quote(c.LastReply)),
		section("Open to-dos", list(c.Todos)),
		section("Git", list(c.gitFacts())),
	)
}

// Brief renders the card at a glance, as Markdown: the preview or, without one,
// the nearest thing to it.
func (c *Card) Brief() string {
	gist := section("Next steps", list(c.Preview.Next))
	if c.Preview.Status == "" {
		gist = cmp.Or(c.Summary.Text, document(
			list([]string{labelled("Last prompt", Line(c.LastPrompt)), labelled("Last reply", Line(c.LastReply))}),
			section("Open to-dos", list(lines(c.Todos, 3))),
		))
	}
	return document(c.top(), gist, section("Git", list(c.gitFacts())))
}

// FreshPrompt is the opening prompt of a new session that takes over from this
// one. It fits in one argument, and cannot be taken for a flag or a command.
func (c *Card) FreshPrompt() string {
	return "You are taking over from an earlier session in this directory, which was parked. Its notes follow. " +
		"They may be out of date, so compare them with the files and with git. " +
		"Then tell me briefly where the work stands and what you would do next, and wait for my answer before changing anything.\n\n" +
		c.Markdown()
}

func (c *Card) top() string {
	status := c.Preview.Status
	if phase := c.Preview.Phase; phase != "" {
		status = strings.TrimSuffix(fmt.Sprintf("%s %s · %s", phase.Bar(), phase, status), " · ")
	}
	var stale string
	if c.Summary.Stale {
		stale = "Stale: the session may have moved on since this summary."
	}
	return document("# "+cmp.Or(c.Heading(), "Untitled session"), status, stale, labelled("Problem", c.Problem))
}

func (c *Card) gitFacts() []string {
	git := c.Git
	if git.Root == "" {
		return nil
	}
	where := git.Repository + " on " + cmp.Or(git.Branch, "a detached HEAD")
	if git.Ahead > 0 {
		where += fmt.Sprintf(", %d ahead", git.Ahead)
	}
	if git.Dirty > 0 {
		where += fmt.Sprintf(", %d uncommitted", git.Dirty)
	}
	facts := []string{where, labelled("Last commit", git.LastCommit)}
	if pr := git.PullRequest; pr != nil {
		facts = append(facts, fmt.Sprintf("Pull request #%d (%s): %s %s", pr.Number, strings.ToLower(pr.State), pr.Title, pr.URL))
	}
	if git.Linked {
		facts = append(facts, labelled("Worktree", git.Root))
	}
	return facts
}

// document joins the blocks that are not empty. Its result is Plain whatever
// they hold, since a card's fields can also be set directly or read from disk.
func document(blocks ...string) string {
	for i, block := range blocks {
		blocks[i] = tidy(block)
	}
	blocks = slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
	return strings.Join(blocks, "\n\n") + "\n"
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "## " + title + "\n" + body
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + text
}

func quote(text string) string {
	if text == "" {
		return ""
	}
	return "> " + strings.ReplaceAll(text, "\n", "\n> ")
}

func list(items []string) string {
	var out strings.Builder
	for _, item := range lines(items, len(items)) {
		out.WriteString("- " + item + "\n")
	}
	return out.String()
}
