package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Session is the name of the tmux session that holds the lab's windows. Its
// first window, pane %0, is a shell that keeps it alive.
const Session = "lab"

// server is a private tmux server.
type server struct {
	lab    *Lab
	socket string
}

func (l *Lab) newServer(socket string) *server {
	s := &server{l, socket}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.servers = append(l.servers, s)
	openLabs.Store(l, true)
	return s
}

func (s *server) argv(args ...string) []string {
	return append([]string{s.lab.programs.tmux, "-u", "-S", s.socket, "-f", os.DevNull}, args...)
}

func (s *server) start(prefix ...string) {
	s.lab.t.Helper()
	argv := slices.Concat(prefix, s.argv("new-session", "-d", "-s", Session, "-x", "100", "-y", "30", "-c", s.lab.Dir,
		";", "set-option", "-g", "escape-time", "0"))
	program, err := exec.LookPath(argv[0])
	s.lab.check(err)
	s.lab.Run(program, argv[1:]...).WantCode(0)
}

func (s *server) try(input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.lab.Timeout)
	defer cancel()
	argv := s.argv(args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = s.lab.Env(), &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	cmd.WaitDelay = s.lab.Timeout // a stopped server holds the client's pipes
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("tmux %s: %w", Quote(args...), errors.Join(err, errors.New(stderr.String())))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func (s *server) run(args ...string) string {
	s.lab.t.Helper()
	out, err := s.try("", args...)
	s.lab.check(err)
	return out
}

// Tmux runs a command on the lab's server, and returns its output.
func (l *Lab) Tmux(args ...string) string {
	l.t.Helper()
	return l.server.run(args...)
}

// RestartTmux kills the server and starts another on its socket. Pane ids start again from %0.
func (l *Lab) RestartTmux() {
	l.t.Helper()
	pid, err := strconv.Atoi(l.Tmux("display-message", "-p", "#{pid}"))
	l.check(err)
	l.Tmux("kill-server")
	l.Until("the tmux server to end", func() bool { return !Alive(pid) })
	l.server.start(l.serverPrefix...)
}

// Client is a real tmux client, attached to the lab's server. Its terminal is a
// pane of another server, so Screen shows what its user sees, status line and
// popups included, and Keys are pressed as that user would press them.
type Client struct {
	*Pane
	watched *server
}

// Attach makes the pane the current one and attaches a client, whose terminal fits a 100 by 30 window.
func (p *Pane) Attach() *Client {
	l := p.server.lab
	l.t.Helper()
	p.Select()
	return p.server.attach(p.Format("#{session_id}"))
}

// AttachTo attaches a client to a session, whichever window is current there.
func (l *Lab) AttachTo(session string) *Client {
	l.t.Helper()
	return l.server.attach(session)
}

func (s *server) attach(session string) *Client {
	l := s.lab
	l.t.Helper()
	dir, err := os.MkdirTemp(l.root, "client")
	l.check(err)
	terminal := l.newServer(filepath.Join(dir, "tmux.sock"))
	terminal.start()
	terminal.run("set-option", "-t", Session, "default-size", "100x31")
	attach := append([]string{"env", "-u", "TMUX"}, s.argv("attach-session", "-t", session)...)
	c := &Client{terminal.open(Window{Command: attach}), s}
	tty := c.Format("#{pane_tty}")
	l.Until("the client to attach", func() bool { return c.watched.hasClient(tty) })
	return c
}

// Detach closes the client's terminal.
func (c *Client) Detach() {
	c.watched.lab.t.Helper()
	tty := c.Format("#{pane_tty}")
	c.Kill()
	c.watched.lab.Until("the client to detach", func() bool { return !c.watched.hasClient(tty) })
}

func (s *server) hasClient(tty string) bool {
	return slices.Contains(strings.Fields(s.run("list-clients", "-F", "#{client_tty}")), tty)
}
