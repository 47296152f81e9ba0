package main

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// complaint is what a shell, or the agent, says of a line that was not meant for it.
var complaint = regexp.MustCompile(`(?i)not found|no such file|unknown command|missing file operand|syntax error`)

// check judges the round, and brings the session back to an empty input box.
func (u *user) check(record lab.Record, reaperKilled bool, log string) {
	fail := func(c count) {
		u.team.counts.add(c)
		u.team.t.Logf("%s\n%s, record %q, reaper killed: %v\n%s\n%s", labels[c], u, record.State, reaperKilled, u.History(), log)
	}
	if complaint.MatchString(u.History()) || u.sentStrayPrompt() {
		fail(strayLines)
	}
	// An attempt that a crash left open keeps this pass away, even if it has ended since.
	heldBack := u.pending
	if u.pending = record.State == "parking"; u.pending && !heldBack {
		u.team.counts.add(pending)
	}
	if !u.Alive() {
		u.checkGone(record, fail)
		return
	}
	if u.tried {
		u.team.counts.add(leftRunning)
	}
	if !u.acted && !reaperKilled && !heldBack {
		fail(refusals)
	}
	u.checkRunning(fail)
}

func (u *user) sentStrayPrompt() bool {
	requests := u.Requests()
	last := requests[len(requests)-1].Prompt()
	return strings.Contains(last, "stray") || strings.HasSuffix(last, "exit")
}

// checkRunning is for a session that was left running. Its agent never got
// reaper's Enter, so every key that was typed must be in its box.
func (u *user) checkRunning(fail func(count)) {
	if box, _ := u.Box(); strings.TrimSpace(box) != u.draft {
		fail(draftsLost)
	} else if u.draft != "" {
		u.team.counts.add(draftsKept)
	}
	if u.did(work) {
		if u.Registry().Status != "busy" {
			fail(wrongParks)
		}
		u.team.counts.add(turnsKept)
		u.Keys("Escape")
		u.WaitStatus("idle")
	}
	u.Keys("C-e", "C-u")
	u.Until("an empty box", func() bool { column, _ := u.Cursor(); return column == 2 })
}

// checkGone is for a session that has exited. No draft begins with a space, so
// the agent exits only if reaper's Enter came before the first key of one.
func (u *user) checkGone(record lab.Record, fail func(count)) {
	counts := u.team.counts
	if u.did(die) {
		counts.add(agentsKilled)
	} else {
		counts.add(parked)
	}
	switch {
	case u.inTime:
		fail(wrongParks)
	case u.did(work) && u.endsInTurn():
		counts.add(turnsCut)
	case u.draft != "" && strings.Contains(u.History(), u.draft):
		counts.add(typedAtShell)
	case u.draft != "":
		counts.add(typedAtExit)
	}

	line := u.CommandLine()
	typed := strings.HasPrefix(line, "cd ") && strings.HasSuffix(strings.Join(strings.Fields(line), ""), u.SessionID)
	if !u.did(die) && (record.State != "parked" || !typed && u.draft == "") {
		fail(unresumed)
	}
	if typed {
		u.Resume()
		counts.add(resumedByEnter)
	} else {
		u.resumeByCommand(record)
		counts.add(resumedByCommand)
	}
	if u.root {
		u.becomeRootAgain()
	}
	u.Tmux("clear-history")
}

// endsInTurn reports whether the last prompt in the transcript is one that SIGUSR1 began.
func (u *user) endsInTurn() bool {
	transcript, _ := os.ReadFile(u.Transcript()) // without it, the resume fails
	return bytes.LastIndex(transcript, []byte(mockapi.WriteEssay)) > max(
		bytes.LastIndex(transcript, []byte("still there?")), bytes.LastIndex(transcript, []byte("[Request interrupted")))
}

func (u *user) resumeByCommand(record lab.Record) {
	if u.did(die) && u.shell == lab.Dash {
		// The terminal is still raw, and dash has no line editor to mend that.
		u.Tmux("respawn-pane", "-k")
		u.WaitPrompt()
	}
	u.Keys("C-u")
	if record.State == "" { // it was killed before reaper had written anything
		u.Run("claude --resume " + u.SessionID)
	} else {
		u.Run("reaper resume " + u.SessionID)
	}
	u.WantResumed()
}

func (u *user) becomeRootAgain() {
	u.Signal(syscall.SIGTERM)
	u.WaitExit()
	u.Tmux("respawn-pane", "-k", "claude", "--resume", u.SessionID)
	u.WantResumed()
}
