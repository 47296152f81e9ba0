// Package plain makes other people's text safe to show on a terminal.
package plain

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text removes escape sequences, and every control character but newline and tab.
func Text(s string) string {
	// Line by line, so that a sequence that never ends swallows one line only.
	lines := strings.Split(strings.ToValidUTF8(s, "\uFFFD"), "\n")
	for i, line := range lines {
		lines[i] = strings.Map(printable, ansi.Strip(line))
	}
	return strings.Join(lines, "\n")
}

func printable(r rune) rune {
	switch {
	case r == '\t':
		return r
	case r == '\u2028', r == '\u2029':
		return ' '
	case r == '\uFEFF', unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}

// Line is Text on one line, with each run of white space as one space.
func Line(s string) string {
	return strings.Join(strings.Fields(Text(s)), " ")
}
