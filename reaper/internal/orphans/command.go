package orphans

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/secret"
)

// longestCommand is enough to tell one server from another.
const longestCommand = 200

// command returns a command line that is safe to print. MCP servers are often given
// their keys as arguments.
func command(p proctree.Detail) string {
	// A program that sets its title, as npm does, has all of its words in the first.
	words := strings.Fields(plain.Line(strings.Join(p.Argv, " ")))
	words = words[:min(len(words), longestCommand)]
	shown := slices.Clone(words)
	for i := 1; i < len(words); i++ {
		before, word := words[i-1], words[i]
		named := strings.HasPrefix(before, "-") && !strings.HasPrefix(word, "-") && !strings.Contains(before, "=") && secret.Likely(before+"=x")
		if named || secret.Likely(word) || strings.HasSuffix(before, ":") || before == "Bearer" || before == "Basic" {
			shown[i] = "***"
		}
	}
	return ansi.Truncate(cmp.Or(strings.Join(shown, " "), plain.Line(p.Name)), longestCommand, "…")
}
