package claude

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// Mark implements agent.Marker. An MCP server is not told the session's pid, but
// is told of a socket that is named after it.
func (Agent) Mark(p proctree.Detail) (mark agent.Mark, found bool) {
	if mark.ID = p.Getenv("CLAUDE_CODE_SESSION_ID"); !validID(mark.ID) {
		return agent.Mark{}, false
	}
	if homes := homes(p); len(homes) > 0 {
		mark.Home = homes[0]
	}
	// The socket comes first: a server inherits $CLAUDE_PID from any session above its own.
	socket, _ := strings.CutSuffix(filepath.Base(p.Getenv("CLAUDE_CODE_MESSAGING_SOCKET")), ".sock")
	bySocket, _ := strconv.Atoi(socket) // 0 is no pid
	told, _ := strconv.Atoi(p.Getenv("CLAUDE_PID"))
	mark.PID = cmp.Or(bySocket, told)
	return mark, true
}
