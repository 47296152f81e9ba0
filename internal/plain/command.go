package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// quotedOrEscaped matches a string in single quotes, or an escape that may hide a quote.
var quotedOrEscaped = regexp.MustCompile(`(?s)\\.|'[^']*'`)

// Command makes a shell command, whose words are in single quotes where they need to
// be, safe to show and to copy. bash, zsh, dash and fish read it as before.
func Command(command string) string {
	return Text(quotedOrEscaped.ReplaceAllStringFunc(command, func(quoted string) string {
		// A substitution drops the newlines that end it, so those stay as they are.
		text := strings.TrimRight(quoted[1:len(quoted)-1], "\n")
		if quoted[0] != '\'' || !strings.ContainsFunc(text, hidden) {
			return quoted
		}
		word := `"$(printf '` + printfFormat(text) + `')"`
		if rest := quoted[1+len(text):]; rest != "'" {
			word += "'" + rest
		}
		return word
	}))
}

func hidden(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) || printable(r) != r }

// printfFormat returns the format of which printf makes text.
func printfFormat(text string) string {
	var format strings.Builder
	for at, size := 0, 0; at < len(text); at += size {
		var r rune
		r, size = utf8.DecodeRuneInString(text[at:])
		if !hidden(r) && r != '%' && r != '\\' && (r != '-' || at > 0) {
			format.WriteRune(r)
			continue
		}
		for _, b := range []byte(text[at : at+size]) {
			fmt.Fprintf(&format, `\%03o`, b)
		}
	}
	return format.String()
}
