package card

import (
	"strings"

	"github.com/reaper/reaper/internal/plain"
)

// tidy returns text that is safe to print, without blank lines around it.
func tidy(text string) string { return strings.Trim(plain.Text(text), "\n") }

// Line makes a title or the like safe to print: one line, of 300 bytes at most.
func Line(text string) string {
	line := plain.Line(text)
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
