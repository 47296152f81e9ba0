package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

// recentPrompts is how much of the end of the prompt history can hold an exit that
// was given a moment ago.
const recentPrompts = 256 << 10

// ForgetExit implements agent.Tidier, so that Up recalls the user's last prompt.
//
// Every session appends to the one history file. So the entry is overwritten where
// it lies, with spaces that become part of the line before or after it: no other
// byte moves, and each line is still JSON. Claude Code prunes the file by renaming
// another over it, which at worst keeps the entry.
func (a Agent) ForgetExit(c agent.Conversation, since time.Time) error {
	file, err := os.OpenFile(filepath.Join(c.Home, "history.jsonl"), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(blankExits(file, c.ID, a.Traits().ExitCommand, since), file.Close())
}

func blankExits(file *os.File, id, exit string, since time.Time) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	at := max(0, info.Size()-recentPrompts)
	recent := make([]byte, info.Size()-at)
	if _, err := file.ReadAt(recent, at); err != nil {
		return err
	}
	first := at == 0
	for line := range bytes.Lines(recent) {
		var prompt struct {
			Display   string `json:"display"`
			SessionID string `json:"sessionId"`
			Timestamp millis `json:"timestamp"`
		}
		ours := json.Unmarshal(line, &prompt) == nil && line[len(line)-1] == '\n' && prompt.SessionID == id &&
			strings.TrimSpace(prompt.Display) == exit && !prompt.Timestamp.time().Before(since.Truncate(time.Millisecond))
		if ours {
			// The newline that goes is the one before it, or the first line's own.
			from := at - 1
			if first {
				from = at
			}
			if _, err := file.WriteAt(bytes.Repeat([]byte{' '}, len(line)), from); err != nil {
				return err
			}
		}
		at, first = at+int64(len(line)), first && ours
	}
	return nil
}
