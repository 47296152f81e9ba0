package sim

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/tmuxctl"
)

// The promises that a run must keep.
const (
	recordFirst   = "no key or signal precedes its record"
	restFirst     = "no session is stopped that could be seen to be in use"
	exactEnter    = "Enter meets exactly what reaper typed"
	draftsSurvive = "drafts survive"
	wayBack       = "every stopped session has a way back"
	underLock     = "a record changes only under its lock"
	neverLate     = "the sampler is never late"
	onlyBuilds    = "the brake touches nothing but builds"
	nothingPaused = "nothing stays paused"
	allEnds       = "once faults stop, every attempt ends"
)

// attemptOn returns the attempt that the disk has on an agent, or an empty one.
func (m *Machine) attemptOn(a *agentProcess) shelf.Attempt {
	if record := m.disk.records[a.ID]; record.Attempt != nil && record.Process == a.process.id {
		return *record.Attempt
	}
	return shelf.Attempt{}
}

// checkKeys is called as reaper's input reaches a pane, which may be long after it was sent.
func (m *Machine) checkKeys(p *pane, in input) {
	a := p.agent
	if !p.agentRuns() {
		return
	}
	if strings.HasPrefix(in.from.name, "send") && (in.text == message+" " || in.text == "" && !strings.Contains(a.box, exitCommand)) {
		return
	}
	switch attempt := m.attemptOn(a); {
	case in.text == exitCommand && (attempt.Phase == "" || attempt.Phase == model.Recorded):
		m.breaks(recordFirst, "%s got the exit command, and its record says %q", a.ID, attempt.Phase)
	case in.text != "" && in.text != exitCommand:
		m.breaks(exactEnter, "%s got %q, which was meant for a shell", a.ID, in.text)
	case in.keys == tmuxctl.Enter:
		m.checkOrder(a, false)
	}
}

// checkOrder is called as an Enter or a SIGTERM reaches an agent. What began after
// the order was saved may have come after the last look too, as docs/safety.md says.
func (m *Machine) checkOrder(a *agentProcess, bySignal bool) {
	attempt, record := m.attemptOn(a), m.disk.records[a.ID]
	if attempt.Ordered.IsZero() {
		m.breaks(recordFirst, "%s was told to exit, and its record says %q", a.ID, attempt.Phase)
	}
	before := func(since time.Time) bool { return !since.IsZero() && since.Before(a.orderSaved) }
	automatic := record.Trigger == shelf.Pressure || record.Trigger == shelf.Schedule
	for _, use := range []struct {
		holds bool
		what  string
	}{
		{before(a.busySince), "is working"},
		{before(a.dialogSince), "shows a dialog"},
		{before(a.draftSince), "holds a draft"},
		{before(a.pane.keptAt) && a.pane.options[keepOption] != "" && record.Shelving == nil, "is kept"},
		{before(m.disk.pausedAt) && automatic, "is under auto off"},
		{!bySignal && (a.pane.watched || a.pane.inMode), "is being looked at"},
		{!bySignal && a.BySignal, "has an unsafe exit command"},
		{bySignal && a.Doubt, "is in doubt, and was signalled"},
		{a.Doubt && automatic && time.Since(a.lastActive) < m.Settings.Schedule.Idle && before(a.lastActive), "is in doubt, and was parked early"},
	} {
		if use.holds {
			m.breaks(restFirst, "%s %s", a.ID, use.what)
		}
	}
}

func (r *Reaper) checkSignal(p *process, signal syscall.Signal) {
	m := r.m
	if p.agent != nil && signal == syscall.SIGTERM {
		m.checkOrder(p.agent, true)
		return
	}
	for _, record := range m.disk.records {
		if record.Attempt != nil && slices.Contains(record.Attempt.Helpers, p.id) && m.byID(record.Process) == nil {
			return
		}
	}
	r.checkOrphan(p)
}

func (m *Machine) checkEnter(a *agentProcess, in input) {
	if in.from == nil || in.blind || a.box == "" {
		return
	}
	if a.box != exitCommand && (a.box != message+" " || !strings.HasPrefix(in.from.name, "send")) {
		m.breaks(exactEnter, "%s held %q", a.ID, a.box)
	}
}

// checkDialogKey is called as input meets a dialog, which Enter would answer.
func (m *Machine) checkDialogKey(a *agentProcess, in input) {
	if in.from != nil && in.keys == tmuxctl.Enter && (a.asking || a.dialogSince.Before(in.at)) {
		m.breaks(exactEnter, "%s showed a dialog", a.ID)
	}
}

func (m *Machine) checkShellEnter(p *pane, in input) {
	if in.from != nil && !in.blind && strings.Contains(p.line, userText) {
		m.breaks(exactEnter, "the shell in %s ran %q", p, p.line)
	}
}

func (m *Machine) checkClose(p *pane) {
	if p.agent != nil || p.watched {
		m.breaks(restFirst, "%s was closed while in use", p)
	}
}

// checkWrite is called after a session's record has been saved or removed.
func (m *Machine) checkWrite(by *Reaper, id string) {
	if m.disk.locks[id] != by {
		m.breaks(underLock, "%s changed %s", by.name, id)
	}
	s, record := m.session(id), m.disk.records[id]
	if a := s.running; a != nil && record.Attempt != nil && record.Process == a.process.id {
		switch record.Attempt.Phase {
		case model.Recorded:
			m.attempts++
		case model.Ordered:
			a.orderSaved = time.Now()
		}
	}
	s.dropped = s.dropped || record.State == shelf.Dropped
	m.checkWayBack(s)
}

func (s *Session) record() shelf.Record { return s.m.disk.records[s.ID] }

func (m *Machine) checkWayBack(s *Session) {
	if s.running != nil || s.last == nil || s.last.ending != byReaper || s.dropped {
		return
	}
	if record := s.record(); record.ID == "" || record.State.Archived() {
		m.breaks(wayBack, "%s is %s", s.ID, model.Stage(record))
	} else if _, kept := m.disk.environments[record.Launch.Environment]; !kept {
		m.breaks(wayBack, "%s has lost its environment", s.ID)
	}
}

// slowestSample is the sampler's longest rest, and some slack.
const slowestSample = 4500 * time.Millisecond

func (r *Reaper) checkSampler() {
	if gap := time.Since(r.lastReading); r.daemon && !r.dead && !r.lastReading.IsZero() && gap > slowestSample {
		r.m.breaks(neverLate, "%s read nothing for %v", r.name, gap)
	}
}

// checkBraked is called as a process is paused, or ended as the last resort.
func (m *Machine) checkBraked(p *process) {
	if p.agent != nil || p.pane == nil || p.pane.agent != nil && m.attemptOn(p.pane.agent).Phase == model.Ordered {
		m.breaks(onlyBuilds, "%s %d", p.name, p.id.PID)
	}
}

// checkPause is called again and again while a process is paused.
func (m *Machine) checkPause(p *process) {
	by := p.heldBy
	if by.guard(); p.heldBy != nil && !by.dead && time.Since(p.heldAt) > m.Settings.Pressure.Brake+time.Second {
		m.breaks(nothingPaused, "%s has held %s for %v", by.name, p.name, time.Since(p.heldAt))
	}
}

// checkLetGo is called as a reaper ends in good order.
func (r *Reaper) checkLetGo() {
	if slices.ContainsFunc(r.m.processes, func(p *process) bool { return p.heldBy != nil && p.heldBy.Reaper == r }) {
		r.m.breaks(nothingPaused, "%s did not let go", r.name)
	}
}

// unfinished says what a calm machine should not be left with, or is "".
func (m *Machine) unfinished() string {
	if slices.ContainsFunc(m.builds, (*Build).isPaused) {
		return "a build is still paused"
	}
	for _, s := range m.sessions {
		record, a := s.record(), s.running
		switch {
		case record.State == shelf.Parking:
			return fmt.Sprintf("%s is still %s", s.ID, model.Stage(record))
		case a != nil && a.box == exitCommand:
			return s.ID + " still has the exit command in its box"
		case a != nil && a.asking:
			return s.ID + " is still asking whether to exit"
		case a != nil && a.pane.options["remain-on-exit"] != "":
			return s.ID + " still has its pane held"
		case a != nil && record.State.Waiting():
			return s.ID + " runs, and is still on the shelf"
		case a == nil && s.last.ending == killed && s.last.published && !s.dropped && !record.State.Waiting():
			return s.ID + " was lost, and is not on the shelf"
		case a == nil && record.State == shelf.Parked && record.Pane != nil:
			if why := m.unfinishedPane(record); why != "" {
				return s.ID + why
			}
		}
	}
	return ""
}

func (m *Machine) pane(ref tmuxctl.Ref) *pane {
	if s := m.server(ref.Server.Socket); s != nil && s.id == ref.Server {
		if i := slices.IndexFunc(s.panes, func(p *pane) bool { return p.id == ref.ID }); i >= 0 {
			return s.panes[i]
		}
	}
	return nil
}

func (m *Machine) unfinishedPane(record shelf.Record) string {
	switch p := m.pane(record.Pane.Ref); {
	case p == nil:
		return " is parked in a pane that is gone"
	case p.root.gone:
		return " is parked in a dead pane"
	case record.Pane.Owed:
		return " is still owed its command"
	case record.Pane.Typed == "" && record.Warning == "":
		return " has neither its command nor a warning"
	}
	return ""
}
