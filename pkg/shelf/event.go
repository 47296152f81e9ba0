package shelf

import (
	"time"

	"github.com/reaper/reaper/pkg/agent"
)

// Trigger is what set a park off.
type Trigger string

// The triggers.
const (
	Pressure Trigger = "pressure"
	Schedule Trigger = "schedule"
	Manual   Trigger = "manual"
	Self     Trigger = "self"
	// Lost and Imported mark records of sessions that reaper did not stop.
	Lost     Trigger = "lost"
	Imported Trigger = "imported"
)

// Result is how an attempt to park ended.
type Result string

// The results.
const (
	ResultParked  Result = "parked"
	ResultClosed  Result = "closed"
	ResultSkipped Result = "skipped"
	ResultFailed  Result = "failed"
)

// EventKind says what an Event records.
type EventKind string

// The kinds of event.
const (
	EventPark    EventKind = "park"    // one attempt, whatever its result
	EventResume  EventKind = "resume"  // a parked session came back
	EventRefusal EventKind = "refusal" // the gate turned a command away
	EventPass    EventKind = "pass"    // an automatic pass ended
	EventLeft    EventKind = "left"    // why the daemon leaves a session running has changed
	EventLost    EventKind = "lost"    // a session ended with its terminal, and was put on the shelf
	EventDrop    EventKind = "drop"    // a session was taken off the shelf

	// The Title of these is a command's name, and Detail says why.
	EventBrake      EventKind = "brake"       // a job was paused for Seconds, and has gone on
	EventLastResort EventKind = "last-resort" // a job was ended before memory ran out
	EventOrphan     EventKind = "orphan"      // a process that the session ID left was ended
)

// Event is one line of the attempt log. The daemon and the commands all append
// to it, which is how a park made by hand reaches the daemon's metrics.
type Event struct {
	At      time.Time `json:"at"`
	Kind    EventKind `json:"kind"`
	ID      string    `json:"id,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Trigger Trigger   `json:"trigger,omitempty"`
	Result  Result    `json:"result,omitempty"`
	Detail  string    `json:"detail,omitempty"`
	Freed   int64     `json:"freed_bytes,omitempty"`
	// Seconds is how long a park took, or how long a resumed session had been parked.
	Seconds float64 `json:"seconds,omitempty"`

	// Title and Target are the session's name and its pane's, at the time.
	Title  string `json:"title,omitempty"`
	Target string `json:"target,omitempty"`
	// PID is the session's process, or the orphan.
	PID int `json:"pid,omitempty"`
	// IdleSeconds is how long a session had been idle when its park began.
	IdleSeconds int64 `json:"idle_seconds,omitempty"`
	// Memory is how the scope that was short, or else the tightest, stood then.
	Memory Reading `json:"memory,omitzero"`
	// OverLimit is the session limit, if the session held more.
	OverLimit int64 `json:"over_limit_bytes,omitempty"`
	// Skip is why a session was left running.
	Skip *agent.Skips `json:"skip,omitempty"`
}

// Codes returns the codes of Skip.
func (e Event) Codes() (codes []agent.Code) {
	if e.Skip != nil {
		for _, skip := range *e.Skip {
			codes = append(codes, skip.Code)
		}
	}
	return codes
}

// Parked reports whether the event is a park that gave memory back.
func (e Event) Parked() bool {
	return e.Kind == EventPark && (e.Result == ResultParked || e.Result == ResultClosed)
}

// Reading is the state of one memory scope. Its sizes are 0 where the kernel gives none.
type Reading struct {
	Scope    string `json:"scope"`
	Level    string `json:"level"`
	Headroom int64  `json:"headroom_bytes"`
	Limit    int64  `json:"limit_bytes"`
}
