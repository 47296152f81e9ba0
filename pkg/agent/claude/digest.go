package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

const maxTitle = 256

// digest is all that Inspect needs of a transcript, up to Mark.
type digest struct {
	Mark jsonl.Mark `json:"mark"`
	// Since is when the live process began. Older entries are an earlier one's.
	Since time.Time `json:"since"`

	End     int64      `json:"end,omitzero"` // of the last conversation entry
	Oldest  time.Time  `json:"oldest,omitzero"`
	Newest  time.Time  `json:"newest,omitzero"`
	Written time.Time  `json:"written,omitzero"` // the newest entry of any type
	ExitAt  time.Time  `json:"exit_at,omitzero"` // of an /exit that nothing has followed
	Exit    exitFilter `json:"exit,omitzero"`
	Turn    turn       `json:"turn,omitzero"`
	Work    work       `json:"work"`
	Waits   waits      `json:"waits"`
	Doubts  doubts     `json:"doubts,omitzero"`
	Chain   chain      `json:"chain,omitzero"`
	Choices choices    `json:"choices,omitzero"`
	// Calls has this turn's unanswered tool calls, by their ids.
	Calls        map[string]call `json:"calls,omitempty"`
	FirstMCPCall time.Time       `json:"first_mcp_call,omitzero"`

	CustomTitle string `json:"custom_title,omitzero"`
	AITitle     string `json:"ai_title,omitzero"`
	// ExitSkill is set once the model has been told of a skill or command named exit.
	ExitSkill bool `json:"exit_skill,omitzero"`
	// InWorktree is nil until an entry says either way.
	InWorktree *bool `json:"in_worktree,omitzero"`
	// Switched is set when the process is known to have had another conversation
	// open, and Began when it is known to have started with this one.
	Switched bool `json:"switched,omitzero"`
	Began    bool `json:"began,omitzero"`

	// Problem is the first thing that was not understood and may still matter.
	Problem string `json:"problem,omitzero"`
	// Torn is set when a damaged line follows the last conversation entry.
	Torn  bool     `json:"torn,omitzero"`
	Types []string `json:"types,omitempty"`

	halfWritten bool
}

// restarted returns a digest for another transcript. It keeps what belongs to the process.
func (d *digest) restarted() digest {
	return digest{
		Since: d.Since, Switched: d.Switched, FirstMCPCall: d.FirstMCPCall, Doubts: doubts{Live: d.Doubts.all()},
		Work: work{Tasks: d.Work.Tasks}, Waits: waits{Peers: d.Waits.Peers},
	}
}

// update reads what has been added to the transcript at path, or all of it if
// it is no longer the file that was read before.
func (d *digest) update(path string) error {
	file, size, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !d.Mark.Holds(file) {
		*d = d.restarted()
	}
	return d.read(file, size, recentFrom(file, d.Mark.Offset, size))
}

// verify is update, and then follows the chain of entries.
func (d *digest) verify(path string) error {
	if err := d.update(path); err != nil || !d.Chain.moved {
		return err
	}
	file, _, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return d.Chain.follow(file, d.Mark.Offset)
}

// recentFrom returns an offset between from and size that has the whole of the
// last reply after it.
func recentFrom(file io.ReaderAt, from, size int64) int64 {
	for tail := int64(tailBytes); size-tail > from; tail *= 4 {
		lines, asked := jsonl.NewTailScanner(file, tail, size), false
		for lines.Scan() {
			e, _ := decodeLine(lines)
			if asked && e.Type == "assistant" && !e.synthetic() {
				return size - tail
			}
			asked = asked || e.Type == "user"
		}
	}
	return from
}

// read takes in the lines from d.Mark to size. Of those that end before recent,
// it decodes only the ones that may have lasting effects.
func (d *digest) read(file io.ReaderAt, size, recent int64) error {
	lines := jsonl.NewScanner(file, d.Mark.Offset, size)
	for lines.Scan() {
		line, _ := lines.Line()
		if lines.Offset() <= recent && !d.mayLast(line) {
			continue
		}
		e, err := decodeLine(lines)
		if err == nil {
			err = d.add(e, lines.Offset())
		}
		switch {
		case err == nil:
		case scheduleMarkers.in(line):
			d.Problem = cmp.Or(d.Problem, err.Error())
		case errors.Is(err, errTorn):
			d.Torn = true
		case e.Timestamp.IsZero() || d.live(e):
			d.Problem = cmp.Or(d.Problem, err.Error())
		}
	}
	mark, err := jsonl.MarkAt(file, lines.Offset())
	d.Mark, d.halfWritten = mark, lines.Partial()
	return cmp.Or(lines.Err(), err)
}

// live reports whether the live process wrote e.
func (d *digest) live(e *entry) bool { return !e.Timestamp.Before(d.Since) }

// add takes in e, whose line ends at end.
func (d *digest) add(e *entry, end int64) error {
	if knownEntries[e.kind()] == isRead && !slices.Contains(d.Types, e.Type) {
		d.Types = append(d.Types, e.Type)
	}
	d.Written = latest(d.Written, e.Timestamp)
	d.Doubts.add(e, d.live(e))
	d.Chain.add(e)
	if d.live(e) && !e.IsSidechain {
		d.Waits.add(e)
	}
	switch {
	case e.spoken():
		return d.addSpoken(e, end)
	case e.Type == "queue-operation":
		d.Work.notified(e.text())
	case e.Subtype == "scheduled_task_fire":
		return d.Work.fired(e)
	case e.Subtype == "stop_hook_summary":
		d.Turn.addHooks(e)
	case e.Type == "permission-mode" && !d.Newest.Before(d.Since):
		d.Choices.setMode(e.PermissionMode)
	case e.Attachment.Type == "skill_listing" && d.live(e):
		d.ExitSkill = d.ExitSkill || slices.Contains(e.Attachment.Names, exitName)
	case e.Type == "custom-title":
		d.CustomTitle = clip(e.CustomTitle, maxTitle)
	case e.Type == "ai-title":
		d.AITitle = clip(e.AITitle, maxTitle)
	case e.Type == "worktree-state":
		d.InWorktree = new(string(e.WorktreeSession) != "null")
	case e.Type == "cost-state":
		// It is written on leaving a conversation, so this process has come back.
		d.Switched = d.Switched || (e.StartTime + e.TotalDuration).time().After(d.Since.Add(startSlack))
	}
	return nil
}

func (d *digest) addSpoken(e *entry, end int64) error {
	if d.Exit.drops(e) {
		if d.Exit.InExit {
			d.ExitAt = e.Timestamp
		}
		return nil
	}
	d.End, d.Torn, d.ExitAt = end, false, time.Time{}
	d.Oldest, d.Newest = cmp.Or(d.Oldest, e.Timestamp), latest(d.Newest, e.Timestamp)
	if e.IsSidechain {
		return nil
	}
	if d.live(e) {
		d.addLive(e)
	}
	d.Turn.add(e)
	if e.Type != "assistant" {
		d.Work.notified(e.text())
	}
	return d.addCalls(e)
}

// addLive notes what e shows of the process that is running now.
func (d *digest) addLive(e *entry) {
	if e.FirstSessionID != "" {
		d.Began = e.FirstSessionID == e.SessionID
		d.Switched = d.Switched || !d.Began
	}
	d.Switched = d.Switched || e.Type != "assistant" && strings.HasPrefix(e.text(), "<command-name>/clear<")
	d.Choices.add(e)
}

// problem says what was not understood, or is "".
func (d *digest) problem() string {
	if d.Problem == "" && d.Torn {
		return errTorn.Error()
	}
	return d.Problem
}

// put sets a key in a map that may be nil, and may not outgrow maxOpen.
func put[V any](m *map[string]V, key string, value V) error {
	if len(*m) >= maxOpen {
		return fmt.Errorf("over %d jobs, tasks or tool calls are open", maxOpen)
	}
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
	return nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// clip cuts text to at most limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:limit], ""))
}
