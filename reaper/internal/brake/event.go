package brake

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pressure"
)

// Event is something that the brake did.
type Event struct {
	Kind Kind
	Jobs []Job
	// Scope is what was running out, at Rate bytes a second. Both are for Paused and Ended.
	Scope pressure.Scope
	Rate  int64
	// Why and Lasted are for Released.
	Why    Reason
	Lasted time.Duration
	// Err is for Failed.
	Err error
}

// Kind says what an Event records.
type Kind int

// The kinds of event.
const (
	Paused   Kind = iota // more jobs are paused
	Released             // all of them go on
	Marked               // the kernel will kill these first
	Ended                // the last resort
	Failed
)

// Reason is why a pause ended.
type Reason string

// The reasons.
const (
	RoomMade      Reason = "there is room again"
	NothingToPark Reason = "nothing is left to park"
	LimitReached  Reason = "pressure.brake allows no longer"
	Interrupted   Reason = "the pause could not be kept up"
	TurnedOff     Reason = "the brake was turned off"
)

// Method is a way to pause.
type Method string

// The methods, the best first.
const (
	Freezer Method = "freezer"
	Tracing Method = "tracing"
	Signals Method = "signals"
)

// Job is a command that was growing.
type Job struct {
	Pane Pane
	// Name is its first process's.
	Name string
	// Memory is what its growing processes hold.
	Memory int64
	Method Method
	// BesideAgent is set when an agent has the pane's screen.
	BesideAgent bool
}

func (j Job) same(other Job) bool { return j.Pane.Root == other.Pane.Root && j.Name == other.Name }

func (j Job) String() string {
	return fmt.Sprintf("%s (%s)", plain.Line(j.Name), cmp.Or(plain.Line(j.Pane.Target), "in a new pane"))
}

// String is the event as a line for the log.
func (e Event) String() string {
	names := make([]string, len(e.Jobs))
	for i, j := range e.Jobs {
		names[i] = j.String()
	}
	jobs := strings.Join(names, ", ")
	switch e.Kind {
	case Paused:
		return fmt.Sprintf("paused %s by %s while sessions are parked: %s", jobs, e.Jobs[0].Method, e.shortage())
	case Released:
		return fmt.Sprintf("let %s go on after %.1fs: %s", jobs, e.Lasted.Seconds(), e.Why)
	case Marked:
		return fmt.Sprintf("memory is short, and %s is not paused; should memory run out, the kernel will kill that first", jobs)
	case Ended:
		return fmt.Sprintf("ended %s, which held %s, as the last resort: %s", jobs, units.Size(e.Jobs[0].Memory), e.shortage())
	}
	return e.Err.Error()
}

func (e Event) shortage() string {
	if !e.Scope.Sized {
		return "memory is critical"
	}
	return fmt.Sprintf("%s left, and filling at %s/s", units.Size(max(e.Scope.Free(), 0)), units.Size(e.Rate))
}
