package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Orphan is one entry of "reaper orphans --json".
type Orphan struct {
	PID                    int
	Kind, Command, Session string
	Memory                 int64  `json:"memory_bytes"`
	Due                    string `json:"due"`
}

// Orphans returns what "reaper orphans" lists, by pid.
func (l *Lab) Orphans() map[int]Orphan {
	l.t.Helper()
	orphans := map[int]Orphan{}
	for _, o := range Decode[struct{ Orphans []Orphan }](l.Reaper("orphans", "--json").WantCode(0)).Orphans {
		orphans[o.PID] = o
	}
	return orphans
}

// holdOn has a Node program outlive its input, and every signal but SIGKILL.
const holdOn = `for (const s of ["SIGHUP", "SIGTERM", "SIGINT"]) process.on(s, () => {});
process.on("uncaughtException", () => {});
process.exit = () => {};
setInterval(() => {}, 1e6);
`

// GiveStubbornPlaywright configures all three real agents with Playwright's MCP server,
// made to end by SIGKILL alone. It returns the flags that Claude Code needs for that.
func (l *Lab) GiveStubbornPlaywright() []string {
	l.t.Helper()
	// Behind a shell, as under npx, it is out of reach of an agent that has time to end its children.
	args := []string{"-c", `node --require "$0" "$1"; :`, l.WriteFile("hold-on.js", holdOn), filepath.Join(agentsDir(), "@playwright", "mcp", "cli.js")}
	list, err := json.Marshal(args)
	l.check(err)
	change := func(name string, edit func(string) string) {
		text, err := os.ReadFile(filepath.Join(l.Home, name))
		l.check(err)
		l.WriteFile(name, edit(string(text)))
	}
	change(".codex/config.toml", func(text string) string {
		return fmt.Sprintf("%smcp_servers.helper = { command = \"sh\", args = %s }\n", text, list)
	})
	change(".config/opencode/opencode.json", func(text string) string {
		return strings.Replace(text, "{", fmt.Sprintf(`{"mcp": {"helper": {"type": "local", "command": ["sh", %s}},`, list[1:]), 1)
	})
	return l.mcpFlags("sh", args...)
}
