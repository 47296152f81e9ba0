package tmuxctl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The methods here are on Pane, not Ref: only a look shows that the server behind
// the socket is still the one that the id came from.

func (p Pane) run(ctx context.Context, args ...string) (string, error) {
	return call{socket: p.Server.Socket, args: args}.run(ctx)
}

// Text returns the pane's contents with so many lines of history, without
// attributes and with wrapped lines joined.
func (p Pane) Text(ctx context.Context, history int) (string, error) {
	return p.run(ctx, "capture-pane", "-p", "-J", "-S", strconv.Itoa(-history), "-t", p.ID)
}

// CoveredText returns the screen that a full-screen program is hiding, if one is.
func (p Pane) CoveredText(ctx context.Context) (string, error) {
	return p.run(ctx, "capture-pane", "-p", "-J", "-a", "-q", "-t", p.ID)
}

// Environment returns what a new process in the pane would inherit, as NAME=value.
func (p Pane) Environment(ctx context.Context) ([]string, error) {
	out, err := p.run(ctx, "show-environment", "-g", ";", "show-environment", "-t", p.ID)
	// The session's lines come last and win. One that reads "-NAME" removes a variable.
	variables := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		if name, _, set := strings.Cut(line, "="); set {
			variables[name] = line
		} else {
			delete(variables, strings.TrimPrefix(line, "-"))
		}
	}
	return slices.Collect(maps.Values(variables)), err
}

// OwnOption returns an option as it is set on the pane itself, or "" if it is inherited.
func (p Pane) OwnOption(ctx context.Context, name string) (string, error) {
	out, err := p.run(ctx, "show-options", "-p", "-q", "-v", "-t", p.ID, name)
	return strings.TrimSuffix(out, "\n"), err
}

// SetOption sets an option on the pane. An empty value unsets it.
func (p Pane) SetOption(ctx context.Context, name, value string) error {
	args := []string{"set-option", "-p", "-t", p.ID, "--", name, literal(value)}
	if value == "" {
		args = []string{"set-option", "-p", "-u", "-t", p.ID, name}
	}
	_, err := p.run(ctx, args...)
	return err
}

// NameWindow names the pane's window, which ends its automatic naming. tmux changes
// some characters, so it returns the name that a later look will give.
func (p Pane) NameWindow(ctx context.Context, name string) (string, error) {
	out, err := p.run(ctx, "rename-window", "-t", p.ID, "--", unexpanded(name), ";", "display-message", "-p", "-t", p.ID, paneFields.format())
	if err != nil {
		return "", err
	}
	named, err := parseOne(out, p.Server.Socket)
	return named.Window.Name, err
}

// AutoNameWindow turns automatic naming back on, by inheritance if that is enough.
func (p Pane) AutoNameWindow(ctx context.Context) error {
	_, err := p.run(ctx, "set-option", "-w", "-u", "-t", p.ID, "automatic-rename", ";",
		"if-shell", "-F", "-t", p.ID, "#{?automatic-rename,0,1}", "set-option -w -t "+p.ID+" automatic-rename on")
	return err
}

// Program is what to start in a pane.
type Program struct {
	// Argv has two words or more, so that tmux runs it without a shell.
	Argv []string
	Dir  string
	// Path is the program's PATH, or "" for reaper's own.
	Path string
}

func (p Program) call(socket string, command ...string) call {
	args := append(command, "-c", unexpanded(p.Dir), "--") //nolint:gocritic // command is this call's own slice
	for _, word := range p.Argv {
		args = append(args, literal(word))
	}
	return call{socket: socket, args: args, path: p.Path}
}

// Respawn starts a program in a dead pane. It fails if the pane is alive.
func (p Pane) Respawn(ctx context.Context, program Program) error {
	_, err := program.call(p.Server.Socket, "respawn-pane", "-t", p.ID).run(ctx)
	return err
}

// NewWindow opens a window in the background of the named session, and returns its
// pane. It creates the session, and starts the server, if they are not there.
func NewWindow(ctx context.Context, socket, session string, program Program) (Pane, error) {
	out, err := newWindow(ctx, socket, session, program)
	if err != nil && strings.Contains(err.Error(), "duplicate session") {
		// The configuration of the server that has just started made it first.
		out, err = newWindow(ctx, socket, session, program)
	}
	if err != nil {
		return Pane{}, err
	}
	return parseOne(out, socket)
}

func newWindow(ctx context.Context, socket, session string, program Program) (string, error) {
	panes, err := Panes(ctx, socket)
	if errors.Is(err, ErrNoServer) {
		// A restart empties /tmp, and tmux makes this folder only for its default sockets.
		err = os.MkdirAll(filepath.Dir(socket), 0o700)
	}
	if err != nil {
		return "", err
	}
	command := []string{"new-session", "-s", unexpanded(session)}
	if i := slices.IndexFunc(panes, func(p Pane) bool { return p.Session == session }); i >= 0 {
		command = []string{"new-window", "-t", panes[i].SessionID + ":"}
	}
	c := program.call(socket, append(command, "-d", "-P", "-F", paneFields.format())...)
	if len(panes) == 0 {
		c.timeout = startTimeout
	}
	return c.run(ctx)
}

// Split opens a pane after this one, in the background, and returns it. The window is
// tiled first, since halving the same pane again and again soon leaves no room.
func (p Pane) Split(ctx context.Context, program Program) (Pane, error) {
	out, err := program.call(p.Server.Socket, "select-layout", "-t", p.ID, "tiled", ";",
		"split-window", "-t", p.ID, "-d", "-P", "-F", paneFields.format()).run(ctx)
	if err != nil {
		return Pane{}, err
	}
	return parseOne(out, p.Server.Socket)
}

// Arrange gives the pane's window a layout, or tiles it if layout is "". tmux leaves out
// the cells for which there is no pane, and refuses a layout that has too few.
func (p Pane) Arrange(ctx context.Context, layout string) error {
	_, err := p.run(ctx, "select-layout", "-t", p.ID, "--", literal(cmp.Or(layout, "tiled")))
	return err
}

// Select makes the pane's window the current one of its session.
func (p Pane) Select(ctx context.Context) error {
	_, err := p.run(ctx, "select-window", "-t", p.ID)
	return err
}

// Announce shows a line, for some seconds or until a key, on the client that was used last.
func (s Server) Announce(ctx context.Context, line string) error {
	// A message is read for formats, styles and times.
	line = strings.NewReplacer("#", "", "%", "%%").Replace(line)
	_, err := call{socket: s.Socket, args: []string{"display-message", "-d", "8000", "--", literal(line)}}.run(ctx)
	return err
}
