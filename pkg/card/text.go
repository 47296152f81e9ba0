package card

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Plain returns text that is safe to print: valid UTF-8 without escape sequences,
// direction overrides, or control characters other than newline and tab.
func Plain(text string) string {
	var out strings.Builder
	// Line by line, so that a sequence that never ends swallows one line only.
	for line := range strings.SplitSeq(strings.ToValidUTF8(text, "\ufffd"), "\n") {
		out.WriteString(strings.Map(printable, ansi.Strip(line)))
		out.WriteByte('\n')
	}
	return strings.Trim(out.String(), "\n")
}

func printable(r rune) rune {
	switch {
	case r == '\t':
		return r
	case r == '\u2028', r == '\u2029':
		return ' '
	case r == '\ufeff', unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}

// Line is Plain for a title or the like: one line, of 300 bytes at most.
func Line(text string) string {
	line := strings.Join(strings.Fields(Plain(text)), " ")
	if len(line) <= maxLine {
		return line
	}
	return strings.ToValidUTF8(line[:maxLine-len("…")], "") + "…"
}

// lines returns the first few items that are not blank, each as a Line.
func lines(items []string, most int) []string {
	var out []string
	for _, item := range items {
		if line := Line(item); line != "" && len(out) < most {
			out = append(out, line)
		}
	}
	return out
}

// abridge cuts text to limit bytes by taking out its middle, since a long
// message tends to end with what it asks for.
func abridge(text string, limit int) string {
	const gap = "\n[…]\n"
	text = strings.TrimSpace(text)
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}
