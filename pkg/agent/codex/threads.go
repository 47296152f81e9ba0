package codex

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
	"github.com/reaper/reaper/pkg/proctree"
)

// thread is a conversation that a process has loaded. It has no Transcript
// until its first prompt.
type thread struct {
	agent.Conversation
	lock string
	// loaded is when the lock was taken, by the clock that stamps the rollout.
	// Whatever the rollout left open before then died with an earlier process.
	loaded  time.Time
	rollout rollout
	size    int64 // of the rollout, just before it was read
	err     error // why the rollout could not be read
}

// Linux adds " (deleted)" to the path of an open file that has been removed.
var (
	lockPath    = regexp.MustCompile(`(?s)^(.*)/thread-writer-locks/(` + idPattern + `)\.lock(?: \(deleted\))?$`)
	rolloutPath = regexp.MustCompile(`/rollout-[^/]*(` + idPattern + `)[^/]*\.jsonl(?: \(deleted\))?$`)
)

// loadedThreads returns the threads whose locks p holds, oldest first.
func loadedThreads(p proctree.ID) ([]thread, error) {
	paths, err := p.OpenFiles()
	if err != nil {
		return nil, err
	}
	rollouts := map[string]string{}
	for _, path := range paths {
		if m := rolloutPath.FindStringSubmatch(path); m != nil {
			rollouts[m[1]] = path
		}
	}
	var threads []thread
	for _, path := range paths {
		m := lockPath.FindStringSubmatch(path)
		if m == nil {
			continue
		}
		t := thread{Conversation: agent.Conversation{ID: m[2], Home: m[1], Transcript: rollouts[m[2]]}, lock: path}
		if info, err := os.Stat(path); err == nil {
			t.loaded = info.ModTime()
		}
		threads = append(threads, t)
	}
	slices.SortFunc(threads, func(a, b thread) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(threads, func(a, b thread) bool { return a.ID == b.ID }), nil
}

func (t thread) isSubagent() bool { return t.rollout.Parent != "" }

// sinceLoad reports whether something that happened at when belongs to this process.
func (t thread) sinceLoad(when time.Time) bool {
	return !when.IsZero() && !when.Before(t.loaded)
}

func (t thread) isDamaged() bool {
	return t.sinceLoad(t.rollout.Damaged) || t.sinceLoad(t.rollout.Torn)
}

// addDoubts appends the unknown things that the thread has done in this process.
func (t thread) addDoubts(doubts []agent.Unknown) []agent.Unknown {
	for _, d := range t.rollout.Doubts {
		if t.sinceLoad(d.At) && !slices.Contains(doubts, d.Unknown) {
			doubts = append(doubts, d.Unknown)
		}
	}
	return doubts
}

func (t thread) inTurn() bool { return t.sinceLoad(t.rollout.TurnStarted) }

func (t thread) hasOpenCell() bool {
	for _, yielded := range t.rollout.Cells {
		if t.sinceLoad(yielded) {
			return true
		}
	}
	return false
}

// justEnded reports whether the thread's last turn ended too recently to be
// sure that nothing will follow from it.
func (t thread) justEnded(now time.Time) bool {
	return t.sinceLoad(t.rollout.TurnEnded) && now.Sub(t.rollout.TurnEnded) < settle
}

// mayHaveQueued reports whether "codex queue" may just have left a message for
// the thread. The queue is a SQLite table, where a new row first shows in the
// write-ahead log. An idle thread takes it within seconds; one that was
// interrupted leaves it there for good, and an exit does not lose it.
func (t thread) mayHaveQueued(now time.Time) bool {
	path := filepath.Join(t.Home, "queue_1.sqlite-wal")
	if info, err := os.Stat(path); err != nil || now.Sub(info.ModTime()) >= settle {
		return false
	}
	log, err := bounded.ReadFile(path, bounded.Small)
	return err != nil || bytes.Contains(log, []byte(t.ID))
}

// title is a thread's name, and how much of the index was read to find it.
type title struct {
	Mark  jsonl.Mark `json:"mark"`
	ID    string     `json:"id"`
	Text  string     `json:"text"`
	Given time.Time  `json:"given,omitzero"`
}

func indexPath(home string) string { return filepath.Join(home, "session_index.jsonl") }

// readTitle finds the last name given to c, going on from known. A title is
// only for show, so one that cannot be read is left out.
func readTitle(c agent.Conversation, known title) title {
	if known.ID != c.ID {
		known = title{ID: c.ID}
	}
	id := []byte(c.ID)
	known.Mark, _ = follow(indexPath(c.Home), known.Mark, func() { known.Text = "" }, func(line []byte) {
		var entry struct {
			ID    string    `json:"id"`
			Name  string    `json:"thread_name"`
			Given time.Time `json:"updated_at"`
		}
		if bytes.Contains(line, id) && json.Unmarshal(line, &entry) == nil && entry.ID == c.ID {
			known.Text, known.Given = entry.Name, entry.Given
		}
	})
	return known
}
