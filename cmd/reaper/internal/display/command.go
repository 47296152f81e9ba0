package display

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

var shellWord = regexp.MustCompile(`(?s)(?:"\$\(printf '[^']*'|'[^']*'|\\.|[^ ])+`)

// continued breaks a shell command into lines that fit width, where its words
// allow, and that still make the same command when they are copied together.
func continued(command string, width int) (lines []string) {
	const more = ` \`
	// A flag stays on one line with its value.
	var groups []string
	afterFlag := false
	for _, word := range shellWord.FindAllString(command, -1) {
		isFlag := strings.HasPrefix(word, "-")
		if last := len(groups) - 1; !isFlag && (afterFlag || last == 0 && groups[0] == "cd") {
			groups[last] += " " + word
		} else {
			groups = append(groups, word)
		}
		afterFlag = isFlag
	}

	for _, group := range groups {
		switch last := len(lines) - 1; {
		case last < 0:
			lines = []string{group}
		case ansi.StringWidth(lines[last]+" "+group+more) <= width:
			lines[last] += " " + group
		default:
			lines[last] += more
			lines = append(lines, gap+group)
		}
	}
	return lines
}
