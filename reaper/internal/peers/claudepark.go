package peers

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/worktree"
)

const maxRecordMiB = 4

// record is one of claude-park's files.
type record struct {
	ID          string    `json:"session_id"`
	Transcript  string    `json:"transcript"`
	Version     string    `json:"claude_version"`
	ParkedAt    time.Time `json:"parked_at"`
	Dir         string    `json:"cwd"`
	Title       string    `json:"title"`
	Name        string    `json:"name"`
	FirstPrompt string    `json:"first_prompt"`
	LastPrompt  string    `json:"last_prompt"`
	Git         struct {
		Root       string `json:"toplevel"`
		Repository string `json:"repo_name"`
		Linked     bool   `json:"linked_worktree"`
		Branch     string `json:"branch"`
		Dirty      int    `json:"dirty_files"`
		LastCommit string `json:"last_commit"`
		Ahead      int    `json:"ahead"`
	} `json:"git"`
	PullRequest   *worktree.PullRequest `json:"pr"`
	Cleaned       []worktree.Removed    `json:"cleaned"`
	Summary       string                `json:"summary"`
	SummaryBase   string                `json:"summary_base"` // the last summary, while a new one is pending
	SummaryStatus string                `json:"summary_status"`
	Brief         *struct {
		Title  string   `json:"title"`
		Phase  string   `json:"phase"`
		Status string   `json:"status"`
		Next   []string `json:"next"`
	} `json:"brief"`
}

// readRecords leaves out archive/, which holds sessions that are no longer parked.
func (r *reader) readRecords() []Entry {
	files, err := os.ReadDir(r.claudePark)
	r.report(r.claudePark, 0, err)
	var entries []Entry
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		path := filepath.Join(r.claudePark, file.Name())
		if rec, err := readRecord(path); err != nil {
			r.report(path, 0, err)
		} else {
			entries = append(entries, r.fromRecord(path, rec))
		}
	}
	return entries
}

func readRecord(path string) (record, error) {
	var rec record
	text, err := readFile(path, maxRecordMiB)
	if err != nil {
		return rec, err
	}
	if err := json.Unmarshal([]byte(text), &rec); err != nil {
		return rec, err
	}
	switch {
	case rec.ParkedAt.IsZero():
		return rec, errors.New("it has no parked_at")
	case !filepath.IsAbs(rec.Dir) || strings.ContainsFunc(rec.Dir, unicode.IsControl):
		return rec, errors.New("its cwd is not an absolute path that can be typed")
	}
	return rec, checkID(rec.ID)
}

func (r *reader) fromRecord(path string, rec record) Entry {
	c, err := rec.card()
	r.report(path, 0, err)
	conversation := r.conversation(rec.ID, rec.Transcript)
	launch, _ := relaunch([]string{"claude"}, rec.Dir, conversation) // it has no flag to refuse
	entry := Entry{
		Tool:         claudePark,
		Conversation: conversation,
		Launch:       launch,
		Title:        c.Title,
		ParkedAt:     rec.ParkedAt,
		Version:      card.Line(rec.Version),
		Card:         c,
		Cleaned:      rec.Cleaned,
	}
	if link := filepath.Join(r.claudePark, "transcripts", rec.ID+".jsonl"); isFile(link) {
		entry.SavedTranscript = link
	}
	return entry
}

// card returns a card even with an error, which is then about its summary.
func (rec record) card() (*card.Card, error) {
	var c card.Card
	git := rec.Git
	history := agent.History{Opening: rec.FirstPrompt, Turns: []agent.Turn{{FromUser: true, Text: rec.LastPrompt}}}
	c.Update(cmp.Or(rec.Name, rec.Title), history, worktree.State{
		Root: git.Root, Repository: git.Repository, Linked: git.Linked, Branch: git.Branch,
		Ahead: git.Ahead, Dirty: git.Dirty, LastCommit: git.LastCommit, PullRequest: rec.PullRequest,
	})
	var err error
	if summary := cmp.Or(rec.Summary, rec.SummaryBase); strings.TrimSpace(summary) != "" {
		// claude-park counts turns, which gives no cursor: the next update reads from the start.
		err = c.Adopt(summary, 0)
		c.Summary.Stale = err == nil && rec.SummaryStatus != "done" && rec.SummaryStatus != ""
	}
	if b := rec.Brief; b != nil {
		c.Preview = card.NewPreview(b.Title, b.Phase, b.Status, b.Next)
	}
	return &c, err
}
