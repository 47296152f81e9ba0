package orphans

import (
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
)

func TestCommandIsSafeToPrint(t *testing.T) {
	for argv, want := range map[string]string{
		"node|/opt/mcp/cli.js|--port|8931":               "node /opt/mcp/cli.js --port 8931",
		"server|--api-key|hunter2|--auth|--verbose":      "server --api-key *** --auth --verbose",
		"server|--token=hunter2|postgres://me:pw@db/app": "server *** ***",
		"mcp-remote|--header|Authorization: Basic aGk=":  "mcp-remote --header *** *** ***",
		"npm exec server --password hunter2|||":          "npm exec server --password ***",
		"odd\x1b]0;title\a|two\nlines":                   "odd two lines",
		"":                                               "name",
		strings.Repeat("x", 1<<16):                       strings.Repeat("x", longestCommand-1) + "…",
	} {
		if got := command(proctree.Detail{Process: proctree.Process{Name: "name"}, Argv: strings.Split(argv, "|")}); got != want {
			t.Errorf("%.60q gives %q, want %q", argv, got, want)
		}
	}
}
