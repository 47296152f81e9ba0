// Package footer reads the items that an agent shows below its input box, by a
// table of those that are known. What is left over is unknown.
package footer

import (
	"regexp"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
)

// Item is one thing that a footer can show.
type Item struct {
	pattern *regexp.Regexp
	skip    agent.Skips
}

// Harmless returns an item that tells of no work. Its pattern must match whole words.
func Harmless(pattern string) Item {
	return Item{pattern: regexp.MustCompile(`(?:^| )(?:` + pattern + `)(?: |$)`)}
}

// Sign returns an item that is a reason to leave a session running.
func Sign(pattern string, code agent.Code, detail string) Item {
	item := Harmless(pattern)
	item.skip = agent.Skips{{Code: code, Detail: detail}}
	return item
}

// Table is the items of one agent. An earlier one takes its text from a later one.
type Table []Item

// gap parts one item from the next.
const gap = "  "

var (
	separator = regexp.MustCompile(`·|\s{2,}`)
	number    = regexp.MustCompile(`\d+`)
)

// Read adds the reasons that a row of the footer gives to skips, and returns
// the items in it that t lacks.
func (t Table) Read(row string, skips *agent.Skips) (unknown []string) {
	for _, item := range t {
		if item.pattern.MatchString(row) {
			skips.Merge(item.skip)
			row = item.pattern.ReplaceAllLiteralString(row, gap)
		}
	}
	for _, rest := range separator.Split(row, -1) {
		if rest = strings.TrimSpace(rest); rest != "" {
			unknown = append(unknown, rest)
		}
	}
	return unknown
}

// Object records items that no table knows. Their numbers are left out, so that
// a count or a timer does not give one item many names.
func Object(view *agent.View, items ...string) {
	for _, item := range items {
		name := number.ReplaceAllString(item, "N")
		view.Unknown = append(view.Unknown, agent.Unknown{Kind: agent.UnknownFooter, Name: name})
		view.Skips.Add(agent.Unreadable, "its footer shows %q, which reaper does not know", name)
	}
}

// ObjectToCut records that some of the footer may be missing.
func ObjectToCut(view *agent.View) {
	view.Unknown = append(view.Unknown, agent.Unknown{Kind: agent.UnknownFooter, Name: "(cut short)"})
	view.Skips.Add(agent.Unreadable, "its footer is cut short or covered, and could hide work; a wider pane may help")
}
