// Package secret keeps tokens and passwords out of what reaper types, prints and
// stores. It cannot know what is secret, so it goes by shape, and errs towards yes.
package secret

import (
	"regexp"
	"strings"
	"unicode"
)

const sensitive = `(?i:token|secret|passw|passphrase|credential|auth|cookie|(?:api|access|private|[\W_])[_-]?key)`

var (
	sensitiveName = regexp.MustCompile(sensitive)
	secretShapes  = regexp.MustCompile(strings.Join([]string{
		`^(?:[^\s=]+=)?\s*[{\[]`,                   // inline JSON or TOML
		`://[^/\s]*@|://\S*\?`,                     // a URL with a login or a query
		sensitive + `[\w.-]*["']?\s*[=:]\s*[^\s*]`, // token=…
		`^[\w."-]*(?i:env|header)[\w."-]*=`,        // a variable or header, set by a dotted key
		`\b(?:Bearer |sk-|gh[opsu]_|github_pat_|glpat-|xox[a-z]-|AKIA|eyJ)[\w-]{8}`,
	}, "|"))
	longRun = regexp.MustCompile(`[0-9A-Za-z]{24,}`)
)

// Likely reports whether text has the shape of something that may hold a secret.
func Likely(text string) bool {
	if secretShapes.MatchString(text) {
		return true
	}
	// Package stores and caches name their folders by hashes.
	if strings.HasPrefix(text, "/") {
		return false
	}
	for _, run := range longRun.FindAllString(text, -1) {
		if strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) {
			return true
		}
	}
	return false
}
