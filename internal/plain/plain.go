// Package plain makes other people's text safe to show on a terminal.
package plain

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text removes escape sequences, and every control character but newline and tab.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(s, "\uFFFD")))
}

// Line is Text on one line, with each run of white space as one space.
func Line(s string) string {
	return strings.Join(strings.Fields(Text(s)), " ")
}
