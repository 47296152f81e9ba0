// Package peers reads what two other parking tools, cc-park and claude-park, have
// on disk. It changes nothing and runs nothing. Neither format is versioned, so
// unknown fields are ignored and most may be missing.
package peers

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/claude"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/worktree"
)

// Tool is the name of a peer.
type Tool string

// The peers.
const (
	ccPark     Tool = "cc-park"
	claudePark Tool = "claude-park"
)

// Entry is a Claude Code session that a peer parked. It may have been resumed since.
type Entry struct {
	Tool Tool
	// Conversation.ID is safe as a file name. Conversation.Transcript is where the
	// transcript is or belongs, and "" if that is not known.
	Conversation agent.Conversation
	Launch       agent.Launch
	Title        string
	ParkedAt     time.Time

	// From cc-park.
	UsedSince bool
	Closed    bool
	Freed     int64 // bytes, by cc-park's more generous measure
	Screen    string

	// From claude-park.
	Version string
	Card    *card.Card
	Cleaned []worktree.Removed
	// SavedTranscript is the path of its hard link to the transcript, or "".
	SavedTranscript string
}

// Problem is a line or a file that was passed over.
type Problem struct {
	Path string
	Line int // or 0 for the whole file
	Err  error
}

func (p Problem) String() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s:%d: %v", p.Path, p.Line, p.Err)
	}
	return fmt.Sprintf("%s: %v", p.Path, p.Err)
}

// Folders are where the peers keep their files.
type Folders struct {
	home, config, claude string
	ccPark, claudePark   string
}

// Locate finds the folders as the peers do, from the environment alone.
func Locate(getenv func(string) string) Folders {
	f := Folders{home: getenv("HOME")}
	f.config = cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(f.home, ".config"))
	f.claude = cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(f.home, ".claude"))
	f.ccPark = filepath.Join(cmp.Or(getenv("XDG_STATE_HOME"), filepath.Join(f.home, ".local", "state")), "cc-park")
	f.claudePark = cmp.Or(getenv("CLAUDE_PARK_DIR"), filepath.Join(f.claude, "parked"))
	return f
}

// Read returns the sessions that the peers count as parked, newest first. Of a
// session that both know, the later record is the one returned.
func (f Folders) Read() ([]Entry, []Problem) {
	r := reader{Folders: f}
	entries := append(r.readLedger(), r.readRecords()...)
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.ParkedAt.Compare(a.ParkedAt), cmp.Compare(a.Conversation.ID, b.Conversation.ID), cmp.Compare(a.Tool, b.Tool))
	})
	seen := map[string]bool{}
	var unique []Entry
	for _, e := range entries {
		if id := e.Conversation.ID; !seen[id] {
			seen[id] = true
			unique = append(unique, e)
		}
	}
	return unique, r.problems
}

type reader struct {
	Folders
	problems []Problem
}

// report notes a problem, unless it is only that there is no such file.
func (r *reader) report(path string, line int, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.problems = append(r.problems, Problem{Path: path, Line: line, Err: err})
}

// conversation looks for the transcript in every project, since it moves with the session.
func (f Folders) conversation(id, recorded string) agent.Conversation {
	c := agent.Conversation{ID: id, Home: f.claude}
	// The recorded path may be written to, so it has to be where a transcript can be.
	if projects := filepath.Dir(filepath.Dir(recorded)); filepath.IsAbs(recorded) &&
		filepath.Base(recorded) == id+".jsonl" && filepath.Base(projects) == "projects" {
		c.Transcript = filepath.Clean(recorded)
	}
	if isFile(c.Transcript) {
		return c
	}
	c.Transcript = cmp.Or(claude.Locate(f.claude, id).Transcript, c.Transcript)
	return c
}

var idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-Za-z][\w-]{0,127}$`) })

// checkID refuses an id that could be taken for a path, a pattern or a flag.
func checkID(id string) error {
	if !idPattern().MatchString(id) {
		return fmt.Errorf("%.40q is not a session id", id)
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readFile reads a regular file of up to limit MiB, without its byte order mark.
func readFile(path string, limit int64) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	case info.Size() > limit<<20:
		return "", fmt.Errorf("larger than %d MiB", limit)
	}
	data, err := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}
