package claude

import (
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
)

func TestMark(t *testing.T) {
	const (
		id      = "CLAUDE_CODE_SESSION_ID=" + idleID
		socket  = "CLAUDE_CODE_MESSAGING_SOCKET=/tmp/cc-socks/53.sock"
		nothing = -1
	)
	for name, test := range map[string]struct {
		env []string
		pid int
	}{
		"a command":                         {[]string{id, "CLAUDE_PID=53"}, 53},
		"a server":                          {[]string{id, socket}, 53},
		"a server of a nested session":      {[]string{id, socket, "CLAUDE_PID=7"}, 53},
		"a server that is told no socket":   {[]string{id}, 0},
		"the daemon, which is no session's": {[]string{"CLAUDE_CODE_ENTRYPOINT=cli"}, nothing},
		"an id that is a path":              {[]string{"CLAUDE_CODE_SESSION_ID=../x", socket}, nothing},
	} {
		mark, found := Agent{}.Mark(proctree.Detail{Env: append(test.env, "HOME=/home/dev")})
		if found != (test.pid != nothing) || found && (mark.PID != test.pid || mark.ID != idleID || mark.Home != "/home/dev/.claude") {
			t.Errorf("%s: %+v, %v", name, mark, found)
		}
	}
}
