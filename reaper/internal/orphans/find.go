package orphans

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// List surveys the machine, and returns its orphans.
func List(ctx context.Context, w *world.World) ([]model.Orphan, error) {
	v, err := survey.Quick(ctx, w)
	if err != nil {
		return nil, err
	}
	return In(w, v), nil
}

// In is Find for a command, which borrows the daemon's records.
func In(w *world.World, v *survey.Survey) []model.Orphan {
	snapshot := w.Store.Snapshot()
	return Find(w, v, Track(v, snapshot.Families), snapshot.Daemon)
}

// Find returns the orphans that a survey shows, in order of pid. families are as
// Track left them, and daemon is reaper's own, which an agent may have started.
func Find(w *world.World, v *survey.Survey, families []shelf.Family, daemon proctree.ID) []model.Orphan {
	s := &search{w: w, v: v, table: v.Machine.Table, found: map[int]model.Orphan{}, needed: map[int]bool{}}
	s.spare(daemon)
	for _, session := range v.Sessions {
		if s.lostTerminal(session.Tree[0]) == nil {
			s.spare(session.Process)
		}
	}
	if self, found := s.table.Get(w.Processes.Self()); found {
		s.spare(self.ID)
	}

	adopted := v.Machine.Adopted()
	for _, p := range adopted {
		s.byTerminal(p)
	}
	for _, session := range v.Sessions {
		s.byTerminal(session.Tree[0])
	}
	for _, f := range families {
		s.byRecord(f)
	}
	for _, p := range adopted {
		s.byMark(p)
	}
	s.byDescent()
	return s.orphans()
}

// search gathers orphans, each by the strongest evidence that there is for it.
type search struct {
	w     *world.World
	v     *survey.Survey
	table *proctree.Table
	// found and needed are by pid. A needed process is never an orphan.
	found  map[int]model.Orphan
	needed map[int]bool
}

// spare rules out a process, all that it has started, and all that it runs under.
func (s *search) spare(id proctree.ID) {
	if p, alive := s.table.Get(id.PID); alive && p.ID == id {
		for _, p := range slices.Concat(s.table.Tree(id.PID), s.table.Ancestors(id.PID)) {
			s.needed[p.PID] = true
		}
	}
}

func (s *search) add(pid int, o model.Orphan) {
	p, _ := s.table.Get(pid)
	if _, known := s.found[pid]; !known && !s.needed[pid] && p.Mine && !world.IsTmux(p) {
		o.Process = p
		s.found[pid] = o
	}
}

// lostTerminal returns the agent of which p is a session that nobody can reach any more, or nil.
func (s *search) lostTerminal(p proctree.Detail) agent.Agent {
	if p.TTY != 0 || p.Stdin != proctree.StdinTerminal {
		return nil
	}
	p.TTY = 1 // any will do: the question is what it was while it had one
	for _, kind := range s.w.Agents {
		if kind.Identify(p) == agent.Interactive {
			return kind
		}
	}
	return nil
}

func (s *search) byTerminal(p proctree.Detail) {
	kind := s.lostTerminal(p)
	if kind == nil {
		return
	}
	o := model.Orphan{Kind: model.OrphanAgent, Agent: kind.Traits().Name, Evidence: "it has outlived its terminal"}
	if i := slices.IndexFunc(s.v.Sessions, func(session *model.Live) bool { return session.Process == p.ID }); i >= 0 {
		o.Session = s.v.Sessions[i].ID
	}
	s.add(p.PID, o)
}

func (s *search) byRecord(f shelf.Family) {
	parkedAsSuch := func(r shelf.Record) bool { return r.Process == f.Process }
	if f.Ended.IsZero() || !s.w.MayTouch(f.Socket) || s.parked(parkedAsSuch) {
		return
	}
	o := model.Orphan{Kind: model.OrphanHelper, Session: f.ID, Agent: f.Agent, Evidence: "it ran under " + f.Name + ", which has ended"}
	if ago := s.v.At.Sub(f.Ended); ago >= time.Second { // or else this survey is the first to miss it
		o.Evidence = fmt.Sprintf("it ran under %s, which ended %s ago", f.Name, units.Age(ago))
	}
	inUse := s.inUse(f)
	for _, helper := range f.Helpers {
		o := o
		if why := inUse[helper.PID]; why != "" {
			o.Evidence += "; " + why
		} else {
			o.Due = due(f, s.w.Settings.Orphans.Grace)
		}
		s.add(helper.PID, o)
	}
	// A conversation that goes on has new helpers, but may still count on its jobs.
	if o.Kind = model.OrphanJob; !s.goesOn(f.ID) {
		for _, other := range f.Others {
			s.add(other.PID, o)
		}
	}
}

// inUse says, by pid, why something may still depend on a dead session's helpers.
// The links of a chain such as npx, sh and node stand or fall together.
func (s *search) inUse(f shelf.Family) map[int]string {
	why := map[int]string{}
	for _, helper := range f.Helpers {
		above, top := s.table.Ancestors(helper.PID), helper
		for len(above) > 0 && slices.Contains(f.Helpers, above[0].ID) {
			top, above = above[0].ID, above[1:]
		}
		reason := s.mayBeShared(helper)
		if len(above) > 0 && slices.Contains(f.Others, above[0].ID) {
			// What died may have been only the agent's launcher.
			reason = "the process that started it still runs"
		}
		for _, link := range s.table.Tree(top.PID) {
			why[link.PID] = cmp.Or(why[link.PID], reason)
		}
	}
	return why
}

// mayBeShared says why a live session may be using a server. One that speaks HTTP
// need hold no connection between calls, so an open port is enough.
func (s *search) mayBeShared(helper proctree.ID) string {
	// A tmux server that does not answer may hide its sessions.
	if len(s.v.Sessions) == 0 && !s.v.Machine.Silent() {
		return ""
	}
	switch listens, err := s.w.Processes.Listens(helper); {
	case err != nil:
		return "its sockets cannot be read, so a live session may be using it"
	case listens:
		return "it takes connections, so a live session may be using it"
	}
	return ""
}

// byMark goes by the environment, which is all there is of a session that no daemon saw.
func (s *search) byMark(p proctree.Detail) {
	if _, known := s.found[p.PID]; known || s.needed[p.PID] {
		return
	}
	var o model.Orphan
	// Where one agent has started another, a process has the marks of both.
	for _, kind := range s.w.Agents {
		marker, marks := kind.(agent.Marker)
		if !marks {
			continue
		}
		if mark, found := marker.Mark(p); found && !s.died(kind, mark, p.Process) {
			return
		} else if found {
			o = model.Orphan{Kind: model.OrphanJob, Session: mark.ID, Agent: kind.Traits().Name}
		}
	}
	if o.Agent == "" || s.inherited(p) {
		return
	}
	if p.Stdin == proctree.StdinChannel {
		o.Kind = model.OrphanHelper
	}
	o.Evidence = "its environment names a session of " + o.Agent + " that has ended"
	s.add(p.PID, o)
}

// inherited reports whether p is a terminal's shell, or runs under one or under tmux.
// Those are the user's own, even if an agent's command started the terminal.
func (s *search) inherited(p proctree.Detail) bool {
	return slices.ContainsFunc(append(s.table.Ancestors(p.PID), p.Process), func(p proctree.Process) bool {
		return p.PID != 1 && (world.IsTmux(p) || p.TTY != 0 && p.Session == p.PID)
	})
}

// died reports whether the session that marked p is neither running nor parked.
func (s *search) died(kind agent.Agent, mark agent.Mark, p proctree.Process) bool {
	// A later owner of the pid cannot have started p.
	started := func(session proctree.ID) bool {
		return mark.PID != 0 && session.PID == mark.PID && session.Start <= p.Start
	}
	session, _ := s.table.Get(mark.PID)
	if started(session.ID) || s.goesOn(mark.ID) || s.parked(func(r shelf.Record) bool { return started(r.Process) }) {
		return false
	}
	if mark.ID == "" {
		return true
	}
	holders, err := kind.Holders(mark.Conversation)
	return err == nil && len(holders) == 0
}

// goesOn reports whether a conversation is open in a live session, or is parked.
func (s *search) goesOn(id string) bool {
	return id != "" && (slices.ContainsFunc(s.v.Sessions, func(session *model.Live) bool { return session.ID == id }) ||
		s.parked(func(r shelf.Record) bool { return r.ID == id }))
}

// parked reports whether such a session was put away. One that was lost is on the shelf too, but died.
func (s *search) parked(such func(shelf.Record) bool) bool {
	return slices.ContainsFunc(s.v.Records, func(r shelf.Record) bool { return !r.State.Archived() && r.Trigger != shelf.Lost && such(r) })
}

// byDescent adds what the orphans have started.
func (s *search) byDescent() {
	for _, pid := range slices.Sorted(maps.Keys(s.found)) {
		for _, p := range s.table.Tree(pid)[1:] {
			if parent, found := s.found[p.Parent]; found {
				o := model.Orphan{Kind: model.OrphanJob, Session: parent.Session, Agent: parent.Agent}
				if parent.Kind != model.OrphanJob && s.v.Machine.Describe(p).Stdin == proctree.StdinChannel {
					o.Kind = model.OrphanHelper
				}
				o.Evidence = fmt.Sprintf("its parent, %d, is an orphan", p.Parent)
				s.add(p.PID, o)
			}
		}
	}
}

func (s *search) orphans() []model.Orphan {
	orphans := make([]model.Orphan, 0, len(s.found))
	for _, pid := range slices.Sorted(maps.Keys(s.found)) {
		o := s.found[pid]
		usage, err := s.w.Processes.Usage(o.Process.ID)
		if err != nil {
			continue // it has just gone
		}
		o.PID, o.Memory, o.Command = pid, usage.Memory, command(s.v.Machine.Describe(o.Process))
		o.AgeSeconds = int64(max(s.v.At.Sub(o.Process.Started), 0) / time.Second)
		orphans = append(orphans, o)
	}
	return orphans
}
