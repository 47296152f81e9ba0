package tmuxctl

import (
	"context"
	"errors"
	"slices"
)

// Ref names a pane for as long as it lasts, and no other pane after it.
type Ref struct {
	Server Server `json:"server"`
	ID     string `json:"id"` // such as "%4"
}

// Pane is a pane at one instant.
type Pane struct {
	Ref
	// Target is "session:window.pane", with indexes.
	Target  string
	Session string
	// SessionID is such as "$2".
	SessionID string
	// PID is the pane's first process. For a dead pane it is the old one, or from tmux 3.8 zero.
	PID  int
	Dead bool
	TTY  string
	// StartCommand is what the pane was created to run, as tmux quotes it.
	StartCommand string
	DefaultShell string
	Title        string

	// Watched is set when a client shows the pane, through whichever session.
	Watched bool
	// Left is when the last client detached from the pane's window, if none has attached
	// since, in seconds since the epoch. tmux keeps the time of that client's last key.
	Left int64
	// Active is set for the pane of its window that gets a client's keys.
	Active bool
	// InMode is set in copy mode and its kind, and while input is turned off.
	InMode       bool
	InputOff     bool
	Synchronized bool

	Width, Height    int
	CursorX, CursorY int
	CursorVisible    bool

	Window Window
	// Options holds the user options that were asked for. A pane inherits them
	// from its window, its session and the server. tmux 3.4 gives "$x" as "\$x".
	Options map[string]string

	stamp string
}

// Window is the window that holds a pane.
type Window struct {
	// ID is such as "@2", and Layout is as select-layout takes it.
	ID, Layout string
	Name       string
	AutoNamed  bool
	Panes      int
	Linked     bool
	// Previous is set for the window that a client showed before its present one.
	Previous bool
	// Siblings is the number of other windows in its session.
	Siblings int
}

// Panes lists every pane of the server at socket, with the given user options.
// A pane that is in several sessions is listed once for each. It starts no server.
func Panes(ctx context.Context, socket string, options ...string) ([]Pane, error) {
	fields := withOptions(options)
	out, err := call{socket: socket, args: []string{"list-panes", "-a", "-F", fields.format()}}.run(ctx)
	if err != nil && !errors.Is(err, ErrPaneGone) {
		return nil, err
	}
	looks, err := fields.parse(out, socket)
	panes := make([]Pane, len(looks))
	for i, look := range looks {
		panes[i] = look.Pane
	}
	return panes, err
}

// Look is a pane with what it showed at that same instant.
type Look struct {
	Pane
	// Screen is the visible rows, with their attributes as escape sequences.
	Screen string
}

// Look reads the pane afresh.
func (r Ref) Look(ctx context.Context, options ...string) (Look, error) {
	looks, err := withOptions(options).look(ctx, r.Server, []string{r.ID})
	switch {
	case err != nil:
		return Look{}, err
	case len(looks) == 0:
		return Look{}, ErrPaneGone
	}
	return looks[0], nil
}

// Screens reads any number of screens in one call, and leaves out the panes that
// are gone. Of each Pane it gives only the name, title, size and cursor, which is
// not enough for a key to follow: all the rest would cost tmux three times as much.
func Screens(ctx context.Context, server Server, ids []string) ([]Look, error) {
	return screenFields.look(ctx, server, ids)
}

func (fields layout) look(ctx context.Context, server Server, ids []string) ([]Look, error) {
	// A script, because the arguments of one call are limited to about 16 KB.
	var script []byte
	format := fields.format()
	for _, id := range ids {
		if !validPaneID.MatchString(id) {
			continue
		}
		script = append(script, "display-message -p -t "+id+" '"+format+"' ; capture-pane -p -e -t "+id+"\n"...)
	}
	if script == nil {
		return nil, nil
	}
	out, err := call{socket: server.Socket, args: []string{"source-file", "-"}, stdin: string(script)}.run(ctx)
	if err != nil && !errors.Is(err, ErrPaneGone) {
		return nil, err
	}
	looks, err := fields.parse(out, server.Socket)
	// For a pane that is gone, display-message succeeds and describes no pane or
	// another one, but then no capture follows.
	return slices.DeleteFunc(looks, func(l Look) bool { return l.Server != server || l.Screen == "" }), err
}
