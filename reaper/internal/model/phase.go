package model

import (
	"cmp"
	"fmt"

	"github.com/reaper/reaper/pkg/shelf"
)

// The phases of an attempt. Each says the most that can have happened.
const (
	Recorded   shelf.Phase = "recorded"   // the way back is on disk
	Pasting    shelf.Phase = "pasting"    // the exit command may have been pasted
	Echoed     shelf.Phase = "echoed"     // it has shown in the input box
	Ordered    shelf.Phase = "ordered"    // Enter, or the signal, may have gone
	Cancelling shelf.Phase = "cancelling" // the agent's question is being answered with Escape
	Erasing    shelf.Phase = "erasing"    // the exit command is being taken back
	Lingering  shelf.Phase = "lingering"  // the screen is clean, and the order may yet be obeyed
	Undone     shelf.Phase = "undone"     // nothing more can come of the attempt
	Exited     shelf.Phase = "exited"     // the agent has gone
	Shell      shelf.Phase = "shell"      // its pane has a shell
)

// progress orders the phases. The three that turn back may follow each other freely.
var progress = map[shelf.Phase]int{
	Recorded: 1, Pasting: 2, Echoed: 3, Ordered: 4, Cancelling: 5, Erasing: 5, Lingering: 5, Undone: 6, Exited: 7, Shell: 8,
}

// CheckTransition returns an error unless a session's record may go from one form
// to the other. from is zero for a session that has no record.
func CheckTransition(from, to shelf.Record) error {
	if !mayBecome(from, to) {
		return fmt.Errorf("a session that is %s cannot become %s", Stage(from), Stage(to))
	}
	return nil
}

func mayBecome(from, to shelf.Record) bool {
	sameStay := from.ParkedAt.Equal(to.ParkedAt)
	switch {
	case (to.State == shelf.Parking) != (to.Attempt != nil):
		return false
	case from.State == shelf.Parking && !sameStay:
		// An attempt gives way only to the record that it replaced.
		return from.Attempt.Previous != nil && from.Attempt.Previous.ParkedAt.Equal(to.ParkedAt)
	case from.State == "" || !sameStay:
		return !to.State.Archived()
	case from.State == shelf.Parking && to.State == shelf.Parking:
		return progress[from.Attempt.Phase] <= progress[to.Attempt.Phase]
	case from.State == shelf.Parking:
		return to.State != shelf.Dropped
	case from.State.Archived():
		return to.State.Archived()
	}
	return to.State != shelf.Parking
}

// Stage names where a record stands: its attempt's phase, or else its state.
func Stage(record shelf.Record) string {
	switch {
	case record.Attempt != nil && record.Attempt.Phase != "":
		return string(record.Attempt.Phase)
	case record.State == shelf.Parked && record.Pane != nil && record.Pane.Owed:
		return "owed"
	}
	return cmp.Or(string(record.State), "not on the shelf")
}

// HasExited reports whether a record's agent is known to have gone.
func HasExited(record shelf.Record) bool {
	return record.Attempt == nil || progress[record.Attempt.Phase] >= progress[Exited]
}
