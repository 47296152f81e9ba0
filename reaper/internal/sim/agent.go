package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

const (
	agentName   = "agent"
	exitCommand = "/exit"
	// terminate stands for SIGTERM among an agent's input.
	terminate tmuxctl.Keys = "SIGTERM"
)

// Habits are how a session's agent behaves.
type Habits struct {
	// Title is its id, unless it is set.
	Title string
	// Root has it run as its pane's first process, and Server picks the tmux server.
	Root   bool
	Server int
	// BySignal says that its exit command is unsafe, and Doubt that it has used a tool that is not known.
	BySignal, Doubt bool
	// Asks has it ask before it exits, and Refuses has it ignore the order.
	Asks, Refuses bool
	// Misnames has it name another conversation as it exits.
	Misnames bool
	// Shrinks has it cut its transcript short as it exits.
	Shrinks bool
	// Helper gives it an MCP server, Shares one that takes connections, and Detaches a detached job.
	Helper, Shares, Detaches bool
	ExitDelay                time.Duration
}

// Session is one conversation, through all the processes that hold it in turn.
type Session struct {
	ID string
	Habits
	m *Machine
	// running is its process, if it has one, and last the one before.
	running, last *agentProcess
	// twin is a process out of sight that has it open too.
	twin       *process
	turns      []agent.Turn
	lastActive time.Time
	// dropped is set once its user has given it up.
	dropped bool
}

type agentProcess struct {
	*Session
	process, helper, job *process
	pane                 *pane

	box    string
	cursor int
	// Each of these is when that began, if it holds.
	busySince, dialogSince, draftSince time.Time
	escapes                            int
	asking, suspended                  bool
	stalledUntil                       time.Time
	// With either of these its box stays on the screen: it has had SIGSTOP, or been suspended and then "bg".
	stopped, inBackground bool
	// ordered is set once it has taken reaper's order to exit.
	ordered bool
	ending  ending
	endedAt time.Time
	// published is set once a daemon's snapshot has had its way back.
	published bool
	// orderSaved is when its record last became "ordered".
	orderSaved time.Time
}

type ending string

const (
	byReaper ending = "reaper's order"
	byUser   ending = "its user's wish"
	killed   ending = "force"
)

// Session starts an idle session in a new pane.
func (m *Machine) Session(habits Habits) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &Session{ID: fmt.Sprintf("session-%c", 'A'+len(m.sessions)), Habits: habits, m: m}
	m.sessions = append(m.sessions, s)
	s.open()
	return s
}

func (s *Session) open() {
	p := s.m.serverAt(sockets[s.Server]).newPane()
	if !s.Root {
		p.startShell()
	}
	s.startIn(p)
}

// resumeIn runs the resume command. The agent refuses a conversation that is open.
func (s *Session) resumeIn(p *pane, by *Reaper) {
	if s.running == nil {
		s.startIn(p)
		return
	}
	s.m.say(s.ID, "is already running, and is not started in %s (by reaper: %v)", p, by != nil)
	p.prompt()
}

func (s *Session) startIn(p *pane) {
	a := &agentProcess{Session: s, pane: p, process: s.m.spawn(agentName, cmp.Or(p.shell, p.server.process), p)}
	a.process.agent, a.process.memory = a, gibibyte/2
	if p.agent = a; p.shell == nil {
		p.root = a.process
	}
	a.startChildren()
	s.running, s.lastActive, s.dropped = a, time.Now(), false
	s.m.say(s.ID, "starts in %s as %d", p, a.process.id.PID)
}

func (a *agentProcess) stall(d time.Duration) {
	a.m.say(a.ID, "stalls for %v", d.Round(time.Second))
	a.stalledUntil = time.Now().Add(d)
	a.m.after(d, a.pane.read)
}

func (a *agentProcess) reading() bool { return !time.Now().Before(a.stalledUntil) && !a.ordered }

func (a *agentProcess) hasBox() bool { return !a.asking && a.dialogSince.IsZero() }

func (a *agentProcess) screen() (rows []string, cursor int) {
	switch {
	case a.asking:
		return []string{"really exit?"}, 0
	case !a.hasBox():
		return []string{"allow this?"}, 0
	}
	return []string{"reply", "> " + a.box}, len("> ") + a.cursor
}

// receive takes one input. It is an editor that knows the keys which reaper may press.
func (a *agentProcess) receive(in input) {
	had := strings.Count(a.box, userText)
	switch {
	case in.keys == terminate:
		a.obey()
	case in.keys == tmuxctl.Escape:
		a.asking, a.escapes = false, a.escapes+1
	case !a.hasBox():
		a.m.checkDialogKey(a, in)
	case in.keys == "":
		a.box, a.cursor = a.box[:a.cursor]+in.text+a.box[a.cursor:], a.cursor+len(in.text)
	case in.keys == tmuxctl.Enter:
		a.m.checkEnter(a, in)
		a.submit()
		had = 0
	case in.keys == tmuxctl.CtrlU:
		a.box, a.cursor = a.box[a.cursor:], 0
	case strings.HasPrefix(string(in.keys), string(tmuxctl.CtrlA)):
		from := min(strings.Count(string(in.keys), string(tmuxctl.Right)), len(a.box))
		to := min(from+strings.Count(string(in.keys), string(tmuxctl.Delete)), len(a.box))
		a.box = a.box[:from] + a.box[to:]
		a.cursor = len(a.box)
	}
	switch has := strings.Count(a.box, userText); {
	case has < had && in.from != nil && !in.blind:
		a.m.breaks(draftsSurvive, "%s lost %d characters", a.ID, had-has)
	case has == 0:
		a.draftSince = time.Time{}
	case a.draftSince.IsZero():
		a.draftSince = time.Now()
	}
}

func (a *agentProcess) submit() {
	text := a.box
	a.box, a.cursor = "", 0
	switch {
	case text == exitCommand && a.Asks:
		a.asking, a.lastActive = true, time.Now()
	case text == exitCommand:
		a.obey()
	case text != "":
		a.turns = append(a.turns, agent.Turn{FromUser: true, Text: text})
		a.work(time.Second)
	}
}

func (a *agentProcess) work(d time.Duration) {
	a.m.say(a.ID, "works for %v", d.Round(time.Second))
	began := time.Now()
	a.busySince, a.lastActive = began, began
	a.m.after(d, func() {
		if a.busySince.Equal(began) && a.ending == "" {
			a.busySince, a.lastActive = time.Time{}, time.Now()
		}
	})
}

func (a *agentProcess) obey() {
	if a.Refuses || a.ordered {
		return
	}
	a.ordered = true
	a.m.after(max(time.Until(a.stalledUntil), 0)+a.ExitDelay+a.m.dice("exit", a.ID).upTo(300*time.Millisecond), func() { a.exit(byReaper) })
}

func (a *agentProcess) exit(how ending) {
	if a.ending != "" {
		return
	}
	m, p := a.m, a.pane
	m.say(a.ID, "exits by %s", how)
	a.ending, a.running, a.last, p.agent = how, nil, a, nil
	a.endedAt = time.Now()
	m.exit(a.process)
	if a.helper != nil && how == byUser {
		m.exit(a.helper)
	}
	if p.rows = []string{"resume with " + a.ID}; a.Misnames {
		p.rows = []string{"resume with stranger"}
	}
	m.checkWayBack(a.Session)
	switch {
	case p.gone:
	case p.shell != nil:
		p.prompt()
	case p.options["remain-on-exit"] != "on":
		p.close()
	}
}

// fakeAgent reads the made-up agent for one reaper.
type fakeAgent struct{ r *Reaper }

func (fakeAgent) Traits() agent.Traits {
	return agent.Traits{Name: agentName, ExitCommand: exitCommand}
}

func (fakeAgent) Identify(p proctree.Detail) agent.Role {
	if p.Name == agentName {
		return agent.Interactive
	}
	return agent.Stranger
}

func (fakeAgent) Sources(agent.Input) []agent.Source { return nil }

func (f fakeAgent) Inspect(in agent.Input) agent.Session {
	id := in.Tree[0].ID
	return ask(f.r, about("inspect", id.PID), func() (seen agent.Session) {
		p := f.r.m.byID(id)
		if p == nil {
			seen.Skips.Add(agent.Unreadable, "it has gone")
			return seen
		}
		a := p.agent
		seen = agent.Session{
			Conversation: agent.Conversation{ID: a.ID}, Title: cmp.Or(a.Title, a.ID), LastActive: a.lastActive, End: agent.Cursor(len(a.turns)),
			Launch:  agent.Launch{Dir: "/work", Resume: []string{agentName, "--resume", a.ID}},
			Servers: a.servers(), ExitBySignal: a.BySignal, FinalReply: "All done. The tests pass.",
		}
		if a.Doubt {
			seen.Doubts = []agent.Unknown{{Kind: agent.UnknownTool, Name: "Mystery"}}
		}
		if a.suspended {
			seen.Skips.Add(agent.Suspended, "it is stopped")
		}
		if !a.busySince.IsZero() {
			seen.Skips.Add(agent.Busy, "a turn is running")
		}
		return seen
	})
}

func (fakeAgent) ReadScreen(s agent.Screen) (view agent.View) {
	text, hasBox := strings.CutPrefix(strings.TrimSuffix(s.Text, "\n"), "reply\n> ")
	if hasBox {
		return agent.View{HasBox: true, Input: text, AtEnd: s.CursorX == len("> "+text), Above: 1}
	}
	if view.Skips.Add(agent.Dialog, "it shows no input box"); text == "really exit?" {
		view.ExitQuestion = &agent.Skip{Code: agent.Scheduled, Detail: "a job is set"}
	}
	return view
}

func (fakeAgent) ExitHint(text string) string {
	_, rest, _ := strings.Cut(text, "resume with ")
	id, _, _ := strings.Cut(rest, "\n")
	return id
}

func (m *Machine) session(id string) *Session {
	if i := slices.IndexFunc(m.sessions, func(s *Session) bool { return s.ID == id }); i >= 0 {
		return m.sessions[i]
	}
	return &Session{}
}

func (f fakeAgent) Holders(c agent.Conversation) ([]proctree.ID, error) {
	return fetch(f.r, "holders of "+c.ID, func() (holders []proctree.ID, _ error) {
		s := f.r.m.session(c.ID)
		if s.running != nil {
			holders = append(holders, s.running.process.id)
		}
		if s.twin != nil {
			holders = append(holders, s.twin.id)
		}
		return holders, nil
	})
}

func (f fakeAgent) History(c agent.Conversation, from agent.Cursor) (agent.History, error) {
	return fetch(f.r, "history of "+c.ID, func() (agent.History, error) {
		turns := f.r.m.session(c.ID).turns
		return agent.History{Turns: slices.Clone(turns[min(int(from), len(turns)):]), End: agent.Cursor(len(turns))}, nil
	})
}

func (f fakeAgent) Ending(c agent.Conversation, _ proctree.ID, _ time.Time) agent.Ending {
	return ask(f.r, "ending of "+c.ID, func() agent.Ending {
		if last := f.r.m.session(c.ID).last; last != nil && last.ending == killed {
			return agent.EndedAbruptly
		}
		return agent.EndedByUser
	})
}
