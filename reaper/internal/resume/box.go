package resume

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/tmuxctl"
)

func without(text string, drop func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if drop(r) {
			return -1
		}
		return r
	}, text)
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// fold returns what every agent keeps of a text. They wrap it, compose its accents,
// and drop what cannot be seen.
func fold(text string) string {
	return norm.NFC.String(without(text, func(r rune) bool { return unicode.IsSpace(r) || invisible(r) }))
}

// legible returns what every screen keeps of a text. An agent and tmux disagree on
// the width of emoji and marks, so that parts of those are overwritten.
func legible(text string) string {
	return without(fold(text), func(r rune) bool { return r > unicode.MaxASCII && !unicode.In(r, unicode.L, unicode.N, unicode.P) })
}

// onlyFrom reports whether all that a box shows comes from text, in its order.
func onlyFrom(shown, text string) bool {
	rest := norm.NFD.String(fold(text))
	for _, r := range norm.NFD.String(fold(shown)) {
		_, after, found := strings.Cut(rest, string(r))
		if found {
			rest = after
		} else if r != utf8.RuneError { // it stands for one that cannot be shown
			return false
		}
	}
	return true
}

// collapsed reports whether a box shows just the label that agents put for a long paste.
func collapsed(shown string) bool {
	return strings.HasPrefix(shown, "[Pasted") && strings.Index(shown, "]") == len(strings.TrimRight(shown, " "))-1
}

// showsPaste reports whether an input box shows text and nothing else.
func showsPaste(shown, text string) bool {
	return collapsed(shown) || fold(shown) != "" && legible(shown) == legible(text) && onlyFrom(shown, text)
}

// erasure returns the keys that take a pasted text out of a box, and what they leave.
// There are none if they might take something that its user has typed, or is typing.
func erasure(view agent.View, text string, typing bool) (keys tmuxctl.Keys, rest string) {
	repeat := func(key tmuxctl.Keys, n int) tmuxctl.Keys { return tmuxctl.Keys(strings.Repeat(string(key), n)) }
	shown, pasted := view.Input, text+" "
	before, after, whole := strings.Cut(shown, pasted)
	switch {
	case !view.HasBox || !view.AtEnd || shown == "":
	case whole && !strings.Contains(shown, "\n") && countable(before+pasted) && !strings.Contains(before, "[Pasted"):
		// Counted from the start, so that keys which have yet to show change nothing.
		return tmuxctl.CtrlA + repeat(tmuxctl.Right, utf8.RuneCountInString(before)) +
			repeat(tmuxctl.Delete, utf8.RuneCountInString(pasted)) + tmuxctl.CtrlE, before + after
	case typing:
	case collapsed(shown) || onlyFrom(shown, text):
		// One press clears a row, and another the line break before it.
		return repeat(tmuxctl.CtrlU, 2*strings.Count(shown, "\n")+1), ""
	case countable(strings.ReplaceAll(text, "\n", "")) && strings.HasSuffix(fold(shown), fold(text)) && strings.HasSuffix(shown, " ") && !strings.HasSuffix(shown, "  "):
		return repeat(backspace, utf8.RuneCountInString(pasted)), strings.TrimSuffix(fold(shown), fold(text))
	}
	return "", ""
}

const backspace tmuxctl.Keys = "\x7f"

// countable reports whether each rune of text is one step of the cursor.
func countable(text string) bool {
	return norm.NFC.IsNormalString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsPrint(r) || invisible(r) || r > unicode.MaxASCII && !unicode.In(r, unicode.L, unicode.N, unicode.P)
	})
}
