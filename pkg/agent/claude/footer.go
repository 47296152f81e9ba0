package claude

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

const (
	separator = "·"
	ellipsis  = "…"
	// roomForSeparator is the space in which the next item would have left a trace.
	roomForSeparator = 3
	cutOff           = "(cut off)"
)

var (
	// modeLabel has a group for the key hint, which gives way to any work.
	modeLabel = regexp.MustCompile(`^(?:⏸|⏵⏵) [a-z' ]+ on( \([^()]+ to cycle\))?$`)
	vimMode   = regexp.MustCompile(`^-- [A-Z ]+ -- ?`)
	modeSign  = regexp.MustCompile(`^(?:-- [A-Z ]+ --|⏸ |⏵⏵ |! for shell mode|\? for shortcuts)`)
	// advice names a key or a command. It never stands for work by itself.
	advice = regexp.MustCompile(`^(?:(?:ctrl|shift|alt|meta|opt)\+\S+|/[a-z-]+) (?:to|for) |^[Rr]un (?:/|claude )`)
	number = regexp.MustCompile(`\d[\d.,]*[kM]?`)
)

// footer reads what Claude Code draws around the input box. From the top, that is
//
//	                          notices, in fullscreen or a short pane
//	─────── the box ───────
//	⚠ warnings
//	the user's status line    notices
//	⏸ mode · work · hints     notices, if there is no status line
//	notices that did not fit, and the list of agents
type footer struct {
	view  *agent.View
	width int
}

func (f footer) read(above grid.Row, below []grid.Row) {
	if indented(above) && above.TrimRight().Width() == f.width-margin {
		f.items(above.String())
	}
	if len(below) > 1 && strings.HasPrefix(below[1].String(), "  / for commands") {
		f.view.Skips.Add(agent.Dialog, "its list of shortcuts is open, and hides the footer")
		return
	}
	// A status line can imitate the mode row, but is always above it.
	mode := len(below) - 1
	for mode >= 0 && !modeSign.MatchString(strings.TrimSpace(below[mode].String())) {
		mode--
	}
	if mode >= 0 {
		f.statusRows(below[:mode], !strings.Contains(below[mode].String(), "? for "))
		f.modeRow(below[mode])
	}
	if f.view.Input != "" {
		return // a menu may be open
	}
	for _, row := range below[mode+1:] {
		left, right := f.split(row)
		if slices.ContainsFunc(agentRows, func(sign string) bool { return strings.HasPrefix(strings.TrimSpace(row.String()), sign) }) {
			f.view.Skips.Add(agent.Background, "its footer lists a background agent or workflow")
			break // the rest is their titles
		}
		f.items(left)
		f.items(right)
	}
	if mode < 0 {
		f.unknown(cutOff)
	}
}

// split parts a row's text from the notices that end at its right margin.
func (f footer) split(row grid.Row) (left, right string) {
	row = row.TrimRight()
	text := row.String()
	if gap := strings.LastIndex(text, "  "); gap > 0 && row.Width() == f.width-margin {
		return strings.TrimSpace(text[:gap]), strings.TrimSpace(text[gap:])
	}
	return strings.TrimSpace(text), ""
}

// statusRows reads the rows between the box and the mode row. Claude Code leaves
// out "? for shortcuts" when some of them may be the user's status line.
func (f footer) statusRows(rows []grid.Row, mayBeUsers bool) {
	for _, row := range rows {
		left, right := f.split(row)
		if !mayBeUsers || !strings.HasSuffix(right, ellipsis) {
			f.items(right)
		}
		_, text := row.Cut(margin)
		first, _, _ := strings.Cut(left, " "+separator)
		item, _ := findItem(first)
		switch warning := strings.HasPrefix(left, "⚠"); {
		case warning && item.code != "":
			f.view.Skips.Add(item.code, "%s", item.detail)
			return // the rest of it may take any number of rows
		case !mayBeUsers, warning && len(text) > 0 && text[0].Colored:
			f.items(left)
		}
	}
}

func (f footer) modeRow(row grid.Row) {
	left, right := f.split(row)
	f.items(right)
	text := vimMode.ReplaceAllString(left, "")
	first, rest, _ := strings.Cut(text, " "+separator)
	label := modeLabel.FindStringSubmatch(first)
	f.view.AsksPermission = label != nil && !strings.Contains(first, "bypass")
	halfLabel := strings.ContainsAny(first, "⏸⏵") && !strings.Contains(first, " on")
	if label == nil && !halfLabel {
		rest = text
	}
	f.items(rest)

	// A row that does not fit is cut between words or within one, and not always with a mark.
	room := f.width - 2*margin - utf8.RuneCountInString(left) - utf8.RuneCountInString(right)
	cut := text == "" || halfLabel || room < roomForSeparator || strings.HasSuffix(left, ellipsis) || strings.HasSuffix(left, separator)
	closed := label != nil && label[1] != "" || slices.ContainsFunc(splitItems(rest), func(text string) bool {
		return slices.ContainsFunc(closingHints, func(hint string) bool { return begins(text, hint) })
	})
	if cut && !closed {
		f.unknown(cutOff)
	}
}

func (f footer) items(text string) {
	for _, text := range splitItems(text) {
		switch item, known := findItem(text); {
		case !known:
			f.unknown(itemName(text))
		case item.code != "":
			f.view.Skips.Add(item.code, "%s", item.detail)
		}
	}
}

// unknown ignores what is drawn only because there is text in the box. That is
// a draft, or our exit command just after a look at the empty box.
func (f footer) unknown(name string) {
	if item := (agent.Unknown{Kind: agent.UnknownFooter, Name: name}); f.view.Input == "" && !slices.Contains(f.view.Unknown, item) {
		f.view.Unknown = append(f.view.Unknown, item)
		if name == cutOff {
			f.view.Skips.Add(agent.Unreadable, "the pane is too small to show all of its footer")
		}
		f.view.Skips.Add(agent.Unreadable, "its footer shows %q, which reaper does not know", name)
	}
}

func splitItems(text string) []string {
	var items []string
	for part := range strings.SplitSeq(text, separator) {
		for item := range strings.SplitSeq(part, "  ") {
			if item = strings.TrimSpace(item); item != "" && item != ellipsis {
				items = append(items, item)
			}
		}
	}
	return items
}

func findItem(text string) (item footerItem, known bool) {
	text = number.ReplaceAllString(text, "N")
	for _, item := range footerItems {
		if slices.ContainsFunc(item.phrases, func(phrase string) bool { return begins(text, phrase) }) {
			return item, true
		}
	}
	return footerItem{}, advice.MatchString(text)
}

// begins reports whether text begins with phrase, or is a telling part of it that was cut short.
func begins(text, phrase string) bool {
	part, cut := strings.CutSuffix(text, ellipsis)
	telling := len(part) >= 3 || strings.HasPrefix(part, "?")
	return strings.HasPrefix(text, phrase) || cut && telling && strings.HasPrefix(phrase, part)
}

// itemName keeps an item's first plain words. Numbers would make a new name of
// each sight of it, and paths and the like are the user's.
func itemName(text string) string {
	const most = 3
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return strings.ContainsFunc(strings.TrimPrefix(word, "/"), func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
	})
	if len(words) == 0 {
		return "(no words)"
	}
	return clip(strings.Join(words[:min(most, len(words))], " "), maxName)
}
