// Package finished judges whether a session had finished, so that its window can
// be closed. A wrong "no" leaves a window open and a wrong "yes" hides work that
// waits for someone, so every doubt is a "no".
package finished

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// maxReply is the longest reply that is judged, in bytes.
const maxReply = 64 << 10

// Reply returns why a session's final reply may not be the end of its work, or
// "" if it reads as finished. The reason is fit for a log: it may quote one of
// the rule's own phrases, and nothing else of the reply.
//
// No list could hold every way of waiting, so it is not enough to avoid the
// listed ones: each sentence must also say that something was done.
func Reply(text string, owners []string) (why string) {
	if len(text) > maxReply {
		return "the last reply is too long to judge"
	}
	prose, closed := withoutCode(text)
	prose = normalize(prose)
	switch {
	case !closed:
		return "the last reply ends inside a code block"
	case strings.ContainsAny(prose, "?？¿؟⁇⁈⁉‽❓❔"):
		return "the last reply asks a question"
	case !looksEnglish(prose):
		return "the last reply does not look like English"
	case slices.ContainsFunc(owners, func(name string) bool { return names(text, name) }):
		return "the last reply names the owner"
	case strings.HasSuffix(prose, ":"), strings.HasSuffix(prose, "..."), strings.HasSuffix(prose, "…"):
		return "the last reply breaks off"
	}
	w := wording()
	prose = w.harmless.ReplaceAllString(prose, "fine")
	for _, s := range w.signs {
		if match := s.pattern.FindStringSubmatch(prose); match != nil {
			return fmt.Sprintf("the last reply %s (%q)", s.meaning, match[1])
		}
	}
	if match := w.evenInCode.FindStringSubmatch(normalize(text)); match != nil {
		return fmt.Sprintf("the last reply has code that waits (%q)", match[1])
	}
	if !w.completion.MatchString(prose) {
		return "the last reply does not say that anything was done"
	}
	for _, sentence := range w.sentenceEnd.Split(prose, -1) {
		if !w.completion.MatchString(sentence) && !w.furniture.MatchString(sentence) {
			return "the last reply says more than what was done"
		}
	}
	return ""
}

// placeholder stands for code or a link.
const placeholder = "§"

var inlineCodeAndLinks = sync.OnceValue(func() *regexp.Regexp {
	// An address does not take in the punctuation that follows it.
	return regexp.MustCompile("``[^\n]+?``|`[^`\n]+`|" + `\bhttps?://[!-~]*[\w/=]`)
})

// withoutCode puts a placeholder for each piece of code and each address, and
// reports whether every code block was closed.
func withoutCode(text string) (prose string, closed bool) {
	var out strings.Builder
	var fence string
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch opening := openingFence(trimmed); {
		case fence != "":
			if opening == trimmed && strings.HasPrefix(opening, fence) {
				fence = ""
			}
		case opening != "":
			fence = opening
			out.WriteString(placeholder + "\n")
		default:
			out.WriteString(inlineCodeAndLinks().ReplaceAllString(line, placeholder))
		}
	}
	return out.String(), fence == ""
}

// openingFence returns the run of backticks or tildes with which line opens a code block.
func openingFence(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(line, line[:1])
	if strings.Contains(rest, "`") {
		return ""
	}
	return strings.TrimSuffix(line, rest)
}

// normalize leaves one spelling of each phrase: lower case, no emphasis, plain
// apostrophes, single spaces.
func normalize(prose string) string {
	prose = strings.NewReplacer("’", "'", "‘", "'", "ʼ", "'", "*", "", "_", " ", "\ufeff", "").Replace(strings.ToLower(prose))
	lines := strings.Split(prose, "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// looksEnglish errs towards "no": one foreign letter or common foreign word is
// enough, since a reply can switch language for just the sentence that waits.
func looksEnglish(prose string) bool {
	foreignLetter := strings.ContainsFunc(prose, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) && r != 'µ' })
	return !foreignLetter && !wording().foreign.MatchString(prose)
}

// names reports whether text has name as a whole word, in any case.
func names(text, name string) bool {
	name = strings.ToValidUTF8(strings.TrimSpace(name), "")
	return name != "" && regexp.MustCompile(`(?i)(?:^|[^\pL\pN])`+regexp.QuoteMeta(name)+`(?:$|[^\pL\pN])`).MatchString(text)
}
