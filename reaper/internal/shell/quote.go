// Package shell is what reaper knows of the shell that it hands a pane back to:
// how to write a command for it, what it does when the agent exits, and what its
// prompt holds.
package shell

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/reaper/reaper/pkg/proctree"
)

// bare reports whether word means nothing special to any of our shells. zsh can expand
// an "=" that begins a word, or follows ":" or another "=".
func bare(word string) bool {
	only := func(text, marks string) bool {
		return !strings.ContainsFunc(text, func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
		})
	}
	const inName, inValue = "_.-", "_./:,@+-"
	if name, value, assigns := strings.Cut(word, "="); assigns {
		return name != "" && only(name, inName) && only(value, inValue)
	}
	return word != "" && only(word, inValue)
}

// escaper puts both outside the quotes, since fish reads \\ and \' as escapes even inside them.
var escaper = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)

// Quote writes word so that bash, zsh, fish and dash all read it back unchanged.
func Quote(word string) string {
	if bare(word) {
		return word
	}
	return "'" + escaper.Replace(word) + "'"
}

// Join quotes each word of a command.
func Join(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = Quote(word)
	}
	return strings.Join(words, " ")
}

// maxTyped is below the 1,024 bytes that macOS allows a line that is not being
// edited, as in dash. Linux allows 4,095.
const maxTyped = 1000

// Typeable reports whether command can stand at a prompt with so many cells of
// room. A tab would complete, a newline would run it, and zsh shows a combining
// mark as its number.
func Typeable(command string, cells int) bool {
	unfit := func(r rune) bool { return !unicode.IsPrint(r) || unicode.IsMark(r) }
	return len(command) <= min(maxTyped, cells) && !strings.ContainsFunc(command, unfit)
}

var utf8Locale = regexp.MustCompile(`(?i)utf-?8`)

// Reads reports whether a shell with the variables env would take text for what it is.
// Outside a UTF-8 locale, a line editor can take the bytes of an accented letter for editing keys.
func Reads(env []string, text string) bool {
	getenv := proctree.Detail{Env: env}.Getenv
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) ||
		utf8Locale.MatchString(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")))
}
