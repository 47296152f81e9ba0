package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

type server struct {
	m       *Machine
	id      tmuxctl.Server
	process *process
	env     []string
	panes   []*pane
	// made counts its panes. A new server hands out the same ids again.
	made      int
	hungUntil time.Time
	// late are calls that timed out, and that it will carry out when it wakes.
	late []func()
}

func (m *Machine) startServer(socket string) *server {
	s := &server{m: m, process: m.spawn("tmux: server", nil, nil)}
	// A server that had the pid of another socket's dead one would pass for it; see world.ServerRuns.
	for ; cmp.Or(m.socketOf[s.process.id.PID], socket) != socket; s.process = m.spawn("tmux: server", nil, nil) {
		defer m.exit(s.process)
	}
	m.socketOf[s.process.id.PID] = socket
	s.id = tmuxctl.Server{Socket: socket, PID: s.process.id.PID, Started: int64(s.process.id.Start)}
	s.env = []string{fmt.Sprintf("TMUX=%s,%d,0", socket, s.id.PID)}
	m.servers = append(m.servers, s)
	return s
}

func (m *Machine) server(socket string) *server {
	if i := slices.IndexFunc(m.servers, func(s *server) bool { return s.id.Socket == socket }); i >= 0 {
		return m.servers[i]
	}
	return nil
}

func (m *Machine) serverAt(socket string) *server {
	if s := m.server(socket); s != nil {
		return s
	}
	return m.startServer(socket)
}

func (s *server) kill() {
	s.m.say(s.id.Socket, "dies")
	for _, p := range slices.Clone(s.panes) {
		p.close()
	}
	s.late = nil
	s.m.exit(s.process)
	s.m.servers = slices.DeleteFunc(s.m.servers, func(other *server) bool { return other == s })
}

func (s *server) hang(d time.Duration) {
	s.m.say(s.id.Socket, "hangs for %v", d.Round(time.Second))
	s.hungUntil = time.Now().Add(d)
	s.m.after(d, s.catchUp)
}

func (s *server) hung() bool { return time.Now().Before(s.hungUntil) }

func (s *server) catchUp() {
	for len(s.late) > 0 && !s.hung() {
		do := s.late[0]
		s.late = s.late[1:]
		do()
	}
}

// terminal is tmux and its panes' devices, as one reaper sees them.
type terminal struct{ *Reaper }

const tmuxTimeout = 5 * time.Second

var errNoAnswer = errors.New("tmux did not answer within 5s")

// run is one run of the tmux client. If it times out, a call that changes something
// may be carried out all the same: at once, or when the server wakes.
func (t terminal) run(socket, what string, changes bool, do func(*server) error) error {
	m := t.m
	for deadline := time.Now().Add(tmuxTimeout); ; {
		var wait time.Duration
		err := t.call(what+" on "+socket, func(d dice) error {
			s := m.server(socket)
			if s == nil {
				return tmuxctl.ErrNoServer
			}
			if !s.hung() && d.chance(m.faults.TmuxHangs) {
				s.hang(d.upTo(30 * time.Second))
			}
			switch s.catchUp(); {
			case s.hung() && s.hungUntil.Before(deadline):
				wait = time.Until(s.hungUntil)
				return nil
			case s.hung():
				if changes && d.chance(0.7) {
					s.late = append(s.late, func() { _ = do(s) }) // nobody is left to tell
				}
			case !changes:
				return do(s)
			case d.chance(m.faults.AnswerLost):
				_ = do(s) // nobody is told
			default:
				return t.mayCrash(d, func() error { return do(s) })
			}
			wait = time.Until(deadline)
			return errNoAnswer
		})
		if time.Sleep(wait); err != nil || wait == 0 {
			return err
		}
	}
}

// onPane finds a pane by its id alone, as tmux does.
func (t terminal) onPane(seen tmuxctl.Ref, what string, changes bool, do func(*pane) error) error {
	return t.run(seen.Server.Socket, what+" in "+seen.ID, changes, func(s *server) error {
		if i := slices.IndexFunc(s.panes, func(p *pane) bool { return p.id == seen.ID }); i >= 0 {
			return do(s.panes[i])
		}
		return tmuxctl.ErrPaneGone
	})
}

func (t terminal) ifUnchanged(seen tmuxctl.Pane, what string, do func(*pane)) error {
	return t.onPane(seen.Ref, what, true, func(p *pane) error {
		now := p.look().Pane
		if now.Server != seen.Server || now.PID != seen.PID || now.Dead != seen.Dead || now.InMode != seen.InMode ||
			now.Watched != seen.Watched || now.CursorX != seen.CursorX || now.CursorY != seen.CursorY {
			return tmuxctl.ErrChanged
		}
		do(p)
		return nil
	})
}

func (t terminal) Panes(_ context.Context, socket string) (panes []tmuxctl.Pane, err error) {
	err = t.run(socket, "list panes", false, func(s *server) error {
		for _, p := range s.panes {
			panes = append(panes, p.look().Pane)
		}
		return nil
	})
	return panes, err
}

func (t terminal) Screens(_ context.Context, of tmuxctl.Server, ids []string) (looks []tmuxctl.Look, err error) {
	err = t.run(of.Socket, "screens", false, func(s *server) error {
		for _, p := range s.panes {
			if s.id == of && slices.Contains(ids, p.id) {
				looks = append(looks, p.look())
			}
		}
		return nil
	})
	return looks, err
}

func (t terminal) Look(_ context.Context, ref tmuxctl.Ref) (look tmuxctl.Look, err error) {
	err = t.onPane(ref, "look", false, func(p *pane) error {
		if p.server.id != ref.Server {
			return tmuxctl.ErrPaneGone
		}
		look = p.look()
		return nil
	})
	return look, err
}

func (t terminal) Text(_ context.Context, seen tmuxctl.Pane, _ int) (text string, err error) {
	err = t.onPane(seen.Ref, "text", false, func(p *pane) error {
		text = p.look().Screen
		return nil
	})
	return text, err
}

func (t terminal) Press(_ context.Context, seen tmuxctl.Pane, keys tmuxctl.Keys) error {
	return t.ifUnchanged(seen, fmt.Sprintf("press %q", keys), func(p *pane) { p.send(input{keys: keys, from: t.Reaper}) })
}

func (t terminal) Paste(_ context.Context, seen tmuxctl.Pane, text string) error {
	return t.ifUnchanged(seen, "paste "+text, func(p *pane) { p.send(input{text: text, from: t.Reaper}) })
}

func (t terminal) Close(_ context.Context, seen tmuxctl.Pane) error {
	return t.ifUnchanged(seen, "close", func(p *pane) {
		t.m.say(t.name, "closes %s", p)
		t.m.checkClose(p)
		p.close()
	})
}

func (t terminal) LeaveMode(_ context.Context, seen tmuxctl.Pane) error {
	return t.ifUnchanged(seen, "leave mode", func(p *pane) { p.inMode = false })
}

func (t terminal) OwnOption(_ context.Context, seen tmuxctl.Pane, name string) (value string, err error) {
	err = t.onPane(seen.Ref, "show option", false, func(p *pane) error {
		value = p.options[name]
		return nil
	})
	return value, err
}

func (t terminal) SetOption(_ context.Context, seen tmuxctl.Pane, name, value string) error {
	return t.onPane(seen.Ref, "set "+name, true, func(p *pane) error {
		t.m.say(t.name, "sets %s to %q in %s", name, value, p)
		p.set(name, value)
		return nil
	})
}

func (t terminal) Respawn(_ context.Context, seen tmuxctl.Pane, _ tmuxctl.Program) error {
	return t.onPane(seen.Ref, "respawn", true, func(p *pane) error {
		if !p.root.gone {
			return errors.New("tmux: the pane is still active")
		}
		t.m.say(t.name, "respawns %s", p)
		p.startShell()
		return nil
	})
}

func (t terminal) NewWindow(_ context.Context, socket, _ string, _ tmuxctl.Program) (tmuxctl.Pane, error) {
	_ = t.call("start tmux", func(dice) error { // the next call fails too
		t.m.serverAt(socket)
		return nil
	})
	made := new(tmuxctl.Pane)
	if err := t.run(socket, "new window", true, func(s *server) error {
		p := s.newPane()
		p.startShell()
		t.m.say(t.name, "opens %s", p)
		*made = p.look().Pane
		return nil
	}); err != nil {
		return tmuxctl.Pane{}, err
	}
	return *made, nil
}

// Split is NewWindow, since a pane here has no neighbours.
func (t terminal) Split(ctx context.Context, seen tmuxctl.Pane, program tmuxctl.Program) (tmuxctl.Pane, error) {
	return t.NewWindow(ctx, seen.Server.Socket, seen.Session, program)
}

func (terminal) Arrange(context.Context, tmuxctl.Pane, string) error { return nil }

func (t terminal) NameWindow(_ context.Context, seen tmuxctl.Pane, name string) (string, error) {
	return name, t.onPane(seen.Ref, "name window", true, func(*pane) error { return nil })
}

func (terminal) AutoNameWindow(context.Context, tmuxctl.Pane) error     { return nil }
func (terminal) Select(context.Context, tmuxctl.Pane) error             { return nil }
func (terminal) Announce(context.Context, tmuxctl.Server, string) error { return nil }
func (terminal) AllowInterrupt(string) error                            { return nil }

func (t terminal) onDevice(tty, what string, do func(*pane)) error {
	return t.call(what+" "+tty, func(dice) error {
		for _, s := range t.m.servers {
			if i := slices.IndexFunc(s.panes, func(p *pane) bool { return p.tty == tty }); i >= 0 {
				do(s.panes[i])
				return nil
			}
		}
		return fs.ErrNotExist
	})
}

func (t terminal) Line(tty string) (line shell.Line, err error) {
	err = t.onDevice(tty, "line", func(p *pane) {
		t.looked[p] = time.Now()
		line = shell.Line{Device: p.device, Raw: p.agentRuns() || p.listening(), Unread: len(p.queue) > 0}
	})
	return line, err
}

func (t terminal) Show(tty, output string) error {
	return t.onDevice(tty, "show", func(p *pane) { p.show(output) })
}
