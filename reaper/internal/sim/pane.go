package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reaper/reaper/tmuxctl"
)

// pane is a terminal, with the shell in it if it has one.
type pane struct {
	server *server
	id     string
	tty    string
	device uint64
	gone   bool

	// root is its first process: its shell, or an agent.
	root  *process
	shell *process
	agent *agentProcess

	watched, inMode, synchronized bool
	// options is replaced and never changed, since looks share it. keptAt is when it was kept.
	options map[string]string
	keptAt  time.Time
	// queue is what has been typed, and no program has read yet.
	queue []input

	// The shell's screen is rows, and then its prompt and line, unless they have been cleared away.
	rows      []string
	line      string
	cleared   bool
	busyUntil time.Time
}

// input is text, or else keys.
type input struct {
	text string
	keys tmuxctl.Keys
	// from is nil for the user.
	from *Reaper
	at   time.Time
	// blind is set on reaper's input if the user's lies unread ahead of it, and came too late to be seen.
	blind bool
}

// userText is all that users type, so that it can be told from reaper's.
const userText = "~"

func (p *pane) String() string { return p.server.id.Socket[len("/tmux/"):] + p.id }

func (s *server) newPane() *pane {
	p := &pane{server: s, id: "%" + strconv.Itoa(s.made), device: uint64(s.id.Started)*1000 + uint64(s.made)}
	p.tty = "/dev/pts/" + strconv.FormatUint(p.device, 10)
	s.panes, s.made = append(s.panes, p), s.made+1
	return p
}

func (p *pane) startShell() {
	p.shell = p.server.m.spawn("bash", p.server.process, p)
	p.root, p.rows, p.line, p.queue = p.shell, nil, "", nil
	p.prompt()
}

// prompt has the shell run its hooks, and then read again.
func (p *pane) prompt() {
	m := p.server.m
	d := m.dice("prompt", p.tty)
	delay := d.upTo(30 * time.Millisecond)
	if d.chance(m.faults.SlowShell) {
		delay = d.upTo(20 * time.Second)
	}
	p.stall(delay)
}

func (p *pane) stall(d time.Duration) {
	p.busyUntil, p.cleared = time.Now().Add(d), false
	p.server.m.after(d, p.read)
}

func (p *pane) agentRuns() bool { return p.agent != nil && !p.agent.suspended }

func (p *pane) listening() bool {
	return p.shell != nil && !p.agentRuns() && !time.Now().Before(p.busyUntil)
}

func (p *pane) foreground() *process {
	if p.agentRuns() {
		return p.agent.process
	}
	return p.shell
}

func (p *pane) set(name, value string) {
	p.options = maps.Clone(p.options)
	if p.options == nil {
		p.options = map[string]string{}
	}
	if p.options[name] = value; name == keepOption {
		p.keptAt = time.Now()
	}
}

const keepOption = "@reaper-keep"

func (p *pane) close() {
	p.gone, p.queue = true, nil
	p.server.panes = slices.DeleteFunc(p.server.panes, func(other *pane) bool { return other == p })
	if p.agent != nil {
		p.agent.exit(killed)
	}
	p.server.m.exit(p.root)
}

func (p *pane) look() tmuxctl.Look {
	look := tmuxctl.Look{Pane: tmuxctl.Pane{
		Ref: tmuxctl.Ref{Server: p.server.id, ID: p.id}, Target: "main:" + p.id[1:] + ".0", Session: "main",
		PID: p.root.id.PID, Dead: p.root.gone, TTY: p.tty, DefaultShell: "/bin/bash",
		Watched: p.watched, Active: true, InMode: p.inMode, Synchronized: p.synchronized, Width: 200, Height: 30,
		Window: tmuxctl.Window{Name: "window", Panes: 1, Siblings: 1}, Options: p.options,
	}}
	rows := p.rows
	switch {
	case p.agentRuns(), p.agent != nil && p.agent.inBackground:
		rows, look.CursorX = p.agent.screen()
	case p.listening() && !p.cleared:
		rows, look.CursorX = append(slices.Clip(rows), "$ "+p.line), len("$ "+p.line)
	default:
		rows = append(slices.Clip(rows), "")
	}
	look.Screen, look.CursorY = strings.Join(rows, "\n")+"\n", len(rows)-1
	return look
}

// show understands the two things that reaper writes to a terminal.
func (p *pane) show(output string) {
	if strings.HasSuffix(output, "\x1b[2J") {
		p.rows, p.cleared = nil, true
	} else {
		p.rows = []string{"── parked ──"}
	}
}

func (p *pane) send(in input) {
	m := p.server.m
	if in.at = time.Now(); in.from != nil {
		m.say(in.from.name, "types %q in %s", in.text+string(in.keys), p)
		in.blind = slices.ContainsFunc(p.queue, func(ahead input) bool { return ahead.from == nil && ahead.at.After(in.from.looked[p]) })
		m.checkKeys(p, in)
	}
	p.queue = append(p.queue, in)
	d := m.dice("key", p.tty)
	if p.agentRuns() && d.chance(m.faults.AgentStall) {
		p.agent.stall(d.upTo(time.Minute))
	}
	m.after(d.upTo(20*time.Millisecond), p.read)
}

// read has the program in the foreground take what has been typed, if it can.
func (p *pane) read() {
	for len(p.queue) > 0 && (p.listening() || p.agentRuns() && p.agent.reading()) {
		in := p.queue[0]
		if p.queue = p.queue[1:]; p.agentRuns() {
			p.agent.receive(in)
		} else {
			p.edit(in)
		}
	}
}

// edit is the shell's line editor.
func (p *pane) edit(in input) {
	m := p.server.m
	switch in.keys {
	case "":
		p.line, p.cleared = p.line+in.text, false
	case tmuxctl.CtrlC, tmuxctl.CtrlU:
		p.line, p.cleared = "", false
	case tmuxctl.Enter:
		line := p.line
		m.checkShellEnter(p, in)
		p.rows, p.line = []string{"$ " + line}, ""
		if i := slices.IndexFunc(m.sessions, func(s *Session) bool { return strings.Contains(line, s.ID) }); i >= 0 && p.agent == nil {
			m.sessions[i].resumeIn(p, in.from)
		} else {
			p.prompt()
		}
	}
}
