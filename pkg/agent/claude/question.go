package claude

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

var (
	pointedAt   = regexp.MustCompile(`^\s*❯ \S`)
	confirmHint = regexp.MustCompile(`(?i)\benter to (?:confirm|continue|select)|\besc to (?:cancel|exit)`)
)

// Question implements agent.Asker. The heading follows the rule above the answers.
func (Agent) Question(s agent.Screen) string {
	rows := grid.Parse(s.Text)
	if s.CursorY < 0 || s.CursorY >= len(rows) || !pointedAt.MatchString(rows[s.CursorY].String()) || !confirmHint.MatchString(plain(rows[s.CursorY:])) {
		return ""
	}
	heading := "a question"
	for _, row := range slices.Backward(rows[:s.CursorY]) {
		text := strings.TrimSpace(row.String())
		if strings.HasPrefix(text, ruleCell) {
			return clip(strings.TrimSuffix(heading, ":"), 80)
		}
		if text != "" {
			heading = text
		}
	}
	return "a question" // its heading has scrolled away
}
