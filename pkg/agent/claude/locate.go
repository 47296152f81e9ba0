package claude

import (
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

var (
	// An id becomes part of a path and of a command, so it may be neither.
	validID         = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z_-]*$`).MatchString
	notInFolderName = regexp.MustCompile(`[^0-9A-Za-z]`)
)

// Locate returns the conversation id under Claude Code's folder home. Its
// Transcript is "" if there is none, and the newest if there are several.
func Locate(home, id string) agent.Conversation {
	conversation := agent.Conversation{ID: id, Home: home}
	if !validID(id) {
		return conversation
	}
	// A folder that cannot be listed holds nothing that could be resumed.
	projects, _ := os.ReadDir(filepath.Join(home, "projects"))
	var newest time.Time
	for _, project := range projects {
		path := filepath.Join(home, "projects", project.Name(), id+".jsonl")
		if info, err := os.Stat(path); err == nil && info.ModTime().After(newest) {
			conversation.Transcript, newest = path, info.ModTime()
		}
	}
	return conversation
}

// conversation looks first in the folder named after the working directory,
// which saves a search of every project for all but long and unusual paths.
func (r registration) conversation() agent.Conversation {
	path := filepath.Join(r.home, "projects", notInFolderName.ReplaceAllString(r.Cwd, "-"), r.SessionID+".jsonl")
	if _, err := os.Stat(path); err != nil {
		return Locate(r.home, r.SessionID)
	}
	return agent.Conversation{ID: r.SessionID, Home: r.home, Transcript: path}
}
