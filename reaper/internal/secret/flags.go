package secret

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A placeholder stands in a command line for a flag's value. It gives the value's
// number, and is followed by whatever of the value is safe to keep.
var placeholder = regexp.MustCompile(`(?s)^(--[\w-]+=)?<withheld (\d{1,6})>(.*)$`)

var joinedFlag = regexp.MustCompile(`^--[\w-]+=`)

// secretFlag matches a flag whose name says that its value is secret, whatever shape that has.
var secretFlag = regexp.MustCompile(`(?i)^--[\w-]*(?:token|secret|password|passphrase|(?:api|access)[_-]?key)=?$`)

// Values are the flag values that have been taken out of a session's command lines.
type Values []string

// Withhold returns argv with a placeholder for each value that may hold a secret,
// and adds those values to v. The first word, and each that is public, stays.
func (v *Values) Withhold(argv []string, public ...string) []string {
	argv = slices.Clone(argv)
	for i, word := range argv {
		flag := joinedFlag.FindString(word)
		value := word[len(flag):]
		kept := switches(value)
		if i == 0 || slices.Contains(public, word) {
			continue
		}
		named := secretFlag.MatchString(flag) || !strings.HasPrefix(word, "-") && secretFlag.MatchString(argv[i-1])
		if !named && !Likely(value) || kept != "" && len(leaves(value)) == 0 {
			continue
		}
		if !slices.Contains(*v, value) {
			*v = append(*v, value)
		}
		argv[i] = fmt.Sprintf("%s<withheld %d>%s", flag, slices.Index(*v, value), kept)
	}
	return argv
}

// Withheld reports whether argv has a placeholder.
func Withheld(argv []string) bool {
	return slices.ContainsFunc(argv, func(word string) bool { return strings.Contains(word, "<") && placeholder.MatchString(word) })
}

// Reveal undoes Withhold. Where v no longer has a value, the flag gets what was safe
// to keep of it, or else is left out, and lost names it.
func (v Values) Reveal(argv []string) (whole, lost []string) {
	var flag string
	for i, word := range argv {
		if strings.HasPrefix(word, "-") {
			flag, _, _ = strings.Cut(word, "=")
		}
		match := placeholder.FindStringSubmatch(word)
		if match == nil {
			whole = append(whole, word)
			continue
		}
		joined, kept := match[1], match[3]
		if n, _ := strconv.Atoi(match[2]); n < len(v) {
			whole = append(whole, joined+v[n])
			continue
		}
		lost = append(lost, flag)
		// The last word is a conversation's id, and not one more of this flag's values.
		lastValue := i+2 >= len(argv) || strings.HasPrefix(argv[i+1], "-")
		if kept != "" {
			whole = append(whole, joined+kept)
		} else if joined == "" && lastValue && whole[len(whole)-1] == flag {
			whole = whole[:len(whole)-1]
		}
	}
	return whole, slices.Compact(lost)
}

type object = map[string]json.RawMessage

// switches returns a JSON object without its text, or "" if value is no object.
// What is left, such as {"sandbox":{"enabled":true}}, is worth having after a reboot.
func switches(value string) string {
	var members object
	if json.Unmarshal([]byte(value), &members) != nil || members == nil {
		return ""
	}
	return string(withoutText(members))
}

// withoutText also drops each inner object that has a string of its own, since one
// without its "type" or "command" would be refused.
func withoutText(members object) json.RawMessage {
	for name, value := range members {
		var inner object
		switch {
		case !bytes.ContainsRune(value, '"'):
		case json.Unmarshal(value, &inner) != nil, hasString(inner):
			delete(members, name)
		default:
			members[name] = withoutText(inner)
		}
	}
	encoded, _ := json.Marshal(members) // it has just been decoded
	return encoded
}

func hasString(members object) bool {
	for _, value := range members {
		if value[0] == '"' {
			return true
		}
	}
	return false
}

// leaves returns the strings in a JSON text that are not the names of members.
func leaves(value string) (texts []string) {
	for _, match := range jsonString.FindAllStringSubmatch(value, -1) {
		if match[2] == "" {
			texts = append(texts, match[1])
		}
	}
	return texts
}

var jsonString = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"(\s*:)?`)
