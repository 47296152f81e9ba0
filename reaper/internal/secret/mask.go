package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// shortest is the length below which a value is too common to look for on a screen.
const shortest = 8

// ordinary matches paths, and words that a screen may well show for other reasons.
var ordinary = regexp.MustCompile(`^(?:[/~].*|[a-z ]+)$`)

// Mask returns text, a copy of a screen, with asterisks in place of the given
// variables' values and flag values. The line that started an agent is often still
// in its pane's scrollback.
func Mask(text string, variables []string, flags Values) string {
	var hidden []string
	suspect := func(name, value string) {
		if len(value) >= shortest && (sensitiveName.MatchString(name) || !ordinary.MatchString(value)) {
			hidden = append(hidden, value)
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		hidden = append(hidden, variable)
		suspect(name, value)
	}
	for _, value := range flags {
		hidden = append(hidden, value)
		for _, part := range slices.Concat(leaves(value), strings.FieldsFunc(value, isSeparator)) {
			suspect("", part)
		}
	}
	return blot(text, hidden)
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'=:,{}[]`, r) }

// blot ignores white space, since shells and agents break long lines anywhere.
func blot(text string, hidden []string) string {
	var squeezed []byte
	var offsets []int
	for i := range len(text) {
		if !strings.ContainsRune(" \t\r\n", rune(text[i])) {
			squeezed, offsets = append(squeezed, text[i]), append(offsets, i)
		}
	}
	masked, haystack := []byte(text), string(squeezed)
	for _, value := range hidden {
		needle := strings.Join(strings.Fields(value), "")
		for from := 0; needle != ""; {
			at := strings.Index(haystack[from:], needle)
			if at < 0 {
				break
			}
			from += at + len(needle)
			for _, offset := range offsets[from-len(needle) : from] {
				masked[offset] = '*'
			}
		}
	}
	return string(masked)
}
