package shelf

import "time"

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
}
