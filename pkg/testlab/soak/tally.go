package main

import (
	"fmt"
	"strings"
	"sync/atomic"
)

// count is one of the things that are counted.
type count int

const (
	attempts count = iota
	parked
	leftRunning
	agentsKilled
	reapersKilled
	pending

	draftsKept
	typedAtShell
	typedAtExit
	turnsKept
	turnsCut

	resumedByEnter
	resumedByCommand

	// The rest are failures.
	draftsLost
	strayLines
	wrongParks
	refusals
	unresumed
	stuck

	allCounts
)

var labels = [allCounts]string{
	attempts:      "park attempts",
	parked:        "  parked",
	leftRunning:   "  left running",
	agentsKilled:  "  agent killed",
	reapersKilled: "times that reaper was killed",
	pending:       "attempts left open, in case the agent should yet exit",

	draftsKept:   "drafts typed before reaper's Enter, and kept exactly",
	typedAtShell: "drafts typed after it, and found in the pane",
	typedAtExit:  "drafts typed after it, and swallowed in part or whole",
	turnsKept:    "turns that began in time, and ran on",
	turnsCut:     "turns that began after the last look, and were cut short",

	resumedByEnter:   "conversations resumed with Enter",
	resumedByCommand: "conversations resumed by command, after typing or a kill in the pane",

	draftsLost: "FAILURES: drafts lost or changed",
	strayLines: "FAILURES: stray lines run by a shell or sent to an agent",
	wrongParks: "FAILURES: sessions parked that were seen to be in use",
	refusals:   "FAILURES: undisturbed sessions not parked",
	unresumed:  "FAILURES: conversations without their way back",
	stuck:      "FAILURES: panes that stopped responding",
}

type tally [allCounts]atomic.Int64

func (t *tally) add(c count)    { t[c].Add(1) }
func (t *tally) of(c count) int { return int(t[c].Load()) }

func (t *tally) failures() (n int) {
	for c := draftsLost; c < allCounts; c++ {
		n += t.of(c)
	}
	return n
}

func (t *tally) String() string {
	var b strings.Builder
	for c := range allCounts {
		fmt.Fprintf(&b, "%6d  %s\n", t.of(c), labels[c])
	}
	return b.String()
}
