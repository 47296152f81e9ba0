package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// rollout is where a thread stands after the lines of its file up to Mark.
type rollout struct {
	Mark    jsonl.Mark `json:"mark"`
	ID      string     `json:"id"`
	Parent  string     `json:"parent,omitempty"`
	Version string     `json:"version"`
	Dir     string     `json:"dir"`

	LastActive time.Time `json:"last_active,omitzero"`
	// Turn and TurnStarted are set while a turn is open.
	Turn        string    `json:"turn,omitempty"`
	TurnStarted time.Time `json:"turn_started,omitzero"`
	TurnEnded   time.Time `json:"turn_ended,omitzero"`
	// Goal is set when a goal may be active. Reaching or clearing one is not recorded.
	Goal bool `json:"goal,omitempty"`
	// Cells holds when each unfinished code-mode cell last yielded.
	Cells map[string]time.Time `json:"cells,omitempty"`
	// Waits holds the cell that each unanswered "wait" call asks about.
	Waits map[string]string `json:"waits,omitempty"`
	// Damaged is the time of the entry after the last line that was lost for good.
	Damaged time.Time `json:"damaged,omitzero"`
	// Torn is the time of the entry before a last line that makes no sense. After a
	// full disk Codex writes that line again, under the same number.
	Torn time.Time `json:"torn,omitzero"`
	// Ordinal and Written are the number and the time of the newest entry of any kind.
	Ordinal int64     `json:"ordinal"`
	Written time.Time `json:"written,omitzero"`
	// Doubts are the tools and entries that the tables lack, the most recent last.
	Doubts []doubt `json:"doubts,omitempty"`
	// FirstMCPCall is the first call to an MCP server since the thread was loaded.
	FirstMCPCall time.Time `json:"first_mcp_call,omitzero"`

	loaded time.Time
}

// doubt is something unknown, and when it was last seen.
type doubt struct {
	agent.Unknown
	At time.Time `json:"at"`
}

// maxDoubts keeps the memo small. One is enough to hold a session back.
const maxDoubts = 16

func (r *rollout) doubt(kind agent.UnknownKind, name string) {
	unknown := agent.Unknown{Kind: kind, Name: name}
	r.Doubts = slices.DeleteFunc(r.Doubts, func(d doubt) bool { return d.Unknown == unknown })
	r.Doubts = append(r.Doubts[max(len(r.Doubts)+1-maxDoubts, 0):], doubt{unknown, r.Written})
}

// advance reads what the file at path has gained.
func (r *rollout) advance(path string) error {
	mark, err := follow(path, r.Mark, func() { *r = rollout{loaded: r.loaded} }, r.read)
	if err != nil {
		*r = rollout{}
		return err
	}
	r.Mark = mark
	switch {
	case r.ID == "":
		return errors.New("it has no session_meta entry")
	case !r.LastActive.IsZero() && r.TurnStarted.IsZero() && r.TurnEnded.IsZero():
		return errors.New("it does not show where turns start and end")
	}
	return nil
}

func (r *rollout) read(line []byte) {
	var e entry
	if json.Unmarshal(line, &e) != nil || e.Timestamp.IsZero() {
		r.Torn = r.LastActive
		return
	}
	if !r.Torn.IsZero() && e.Ordinal != r.Ordinal+1 {
		r.Damaged = e.Timestamp
	}
	r.Torn, r.Ordinal = time.Time{}, e.Ordinal
	if e.Timestamp.After(r.Written) {
		r.Written = e.Timestamp
	}
	if kind := e.fullKind(); !slices.Contains(entries, kind) {
		r.doubt(agent.UnknownEntry, kind)
	}
	if e.inConversation() && e.Timestamp.After(r.LastActive) {
		r.LastActive = e.Timestamp
	}
	p := &e.Payload
	switch e.kind() {
	case "session_meta":
		if r.ID == "" { // A fork repeats its origin's entry after its own.
			r.ID, r.Parent, r.Version, r.Dir = p.ID, p.Parent, p.Version, p.Dir
		}
	case "turn_context", "thread_settings_applied":
		r.Dir = cmp.Or(p.Dir, p.Settings.Dir, r.Dir)
	case "thread_goal_updated":
		r.Goal = p.Goal.Status == "active"
	case "task_started":
		// An active goal would not have let the thread rest.
		rested := !r.TurnEnded.IsZero() && e.Timestamp.Sub(r.TurnEnded) >= settle
		r.Goal = p.Attribution.Trigger == "goal" || r.Goal && !rested
		r.Turn, r.TurnStarted = p.TurnID, e.Timestamp
	case "task_complete", "turn_aborted":
		if p.TurnID == r.Turn || p.TurnID == "" {
			r.Turn, r.TurnStarted, r.TurnEnded, r.Waits = "", time.Time{}, e.Timestamp, nil
		}
	case "function_call", "custom_tool_call":
		r.noteCall(&e)
		r.noteWait(&e)
	case "function_call_output", "custom_tool_call_output":
		r.noteOutput(&e)
	}
}

func (r *rollout) noteCall(e *entry) {
	called := []string{toolName(e.Payload.Namespace, e.Payload.Name)}
	if leftBy(called[0]) == cell {
		called = toolsIn(string(e.Payload.Script))
	}
	for _, tool := range called {
		if leaves := leftBy(tool); leaves == unknownWork {
			r.doubt(agent.UnknownTool, tool)
		} else if leaves == goal {
			r.Goal = true
		} else if isUsersMCP(tool) && !e.Timestamp.Before(r.loaded) && !r.FirstMCPCall.After(r.loaded) {
			r.FirstMCPCall = e.Timestamp
		}
	}
}

func (r *rollout) noteWait(e *entry) {
	var arguments struct {
		Cell string `json:"cell_id"`
	}
	if e.Payload.Name != "wait" || json.Unmarshal([]byte(e.Payload.Arguments), &arguments) != nil {
		return
	}
	if r.Waits == nil {
		r.Waits = map[string]string{}
	}
	r.Waits[e.Payload.CallID] = arguments.Cell
}

// noteOutput follows code-mode cells. One that yields outlives its turn, and
// only the answer to a later "wait" says that it is over.
func (r *rollout) noteOutput(e *entry) {
	status, _, _ := strings.Cut(string(e.Payload.Output), "\n")
	if cell, running := strings.CutPrefix(status, "Script running with cell ID "); running {
		if r.Cells == nil {
			r.Cells = map[string]time.Time{}
		}
		r.Cells[cell] = e.Timestamp
	}
	switch status {
	case "Script completed", "Script failed", "Script terminated":
		delete(r.Cells, r.Waits[e.Payload.CallID])
	}
	delete(r.Waits, e.Payload.CallID)
}
