package world

import (
	"context"
	"errors"
	"strings"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

// Terminal is tmux, and the terminal devices of its panes. Package tmuxctl gives
// each call's contract, and its deadline.
type Terminal interface {
	Panes(ctx context.Context, socket string) ([]tmuxctl.Pane, error)
	Screens(ctx context.Context, server tmuxctl.Server, ids []string) ([]tmuxctl.Look, error)
	Look(ctx context.Context, ref tmuxctl.Ref) (tmuxctl.Look, error)
	Text(ctx context.Context, pane tmuxctl.Pane, history int) (string, error)

	// These do nothing, and return tmuxctl.ErrChanged, unless the pane is as it was seen.
	Press(ctx context.Context, pane tmuxctl.Pane, keys tmuxctl.Keys) error
	Paste(ctx context.Context, pane tmuxctl.Pane, text string) error
	Close(ctx context.Context, pane tmuxctl.Pane) error

	OwnOption(ctx context.Context, pane tmuxctl.Pane, name string) (string, error)
	SetOption(ctx context.Context, pane tmuxctl.Pane, name, value string) error
	NameWindow(ctx context.Context, pane tmuxctl.Pane, name string) (string, error)
	AutoNameWindow(ctx context.Context, pane tmuxctl.Pane) error
	Respawn(ctx context.Context, pane tmuxctl.Pane, program tmuxctl.Program) error
	NewWindow(ctx context.Context, socket, session string, program tmuxctl.Program) (tmuxctl.Pane, error)
	Split(ctx context.Context, pane tmuxctl.Pane, program tmuxctl.Program) (tmuxctl.Pane, error)
	Arrange(ctx context.Context, pane tmuxctl.Pane, layout string) error
	LeaveMode(ctx context.Context, pane tmuxctl.Pane) error
	Select(ctx context.Context, pane tmuxctl.Pane) error
	Announce(ctx context.Context, server tmuxctl.Server, line string) error

	// Line reads the state of a terminal device.
	Line(tty string) (shell.Line, error)
	// Show writes to a terminal device as a program in it would.
	Show(tty, output string) error
	// AllowInterrupt makes Ctrl-C a signal on a terminal device.
	AllowInterrupt(tty string) error
}

// Look reads a pane afresh. With tmuxctl.ErrPaneGone it is known to be gone.
func (w *World) Look(ctx context.Context, ref tmuxctl.Ref) (tmuxctl.Look, error) {
	look, err := w.Terminal.Look(ctx, ref)
	if err != nil {
		return look, w.WhyMissing(ref, err)
	}
	return look, nil
}

// WhyMissing sharpens the error of a call that did not find a pane. A server
// can outlive its socket, and its panes are then only out of reach.
func (w *World) WhyMissing(ref tmuxctl.Ref, err error) error {
	if err == nil || errors.Is(err, tmuxctl.ErrNoServer) && !w.ServerRuns(ref.Server) {
		return tmuxctl.ErrPaneGone
	}
	return err
}

// ServerRuns reports whether a tmux server's process is there. Another tmux that has
// come by its pid passes for it, and its panes then count as out of reach, not gone.
func (w *World) ServerRuns(server tmuxctl.Server) bool {
	p, err := w.Processes.Lookup(server.PID)
	return err == nil && IsTmux(p)
}

// IsTmux reports whether p is a tmux server or client.
func IsTmux(p proctree.Process) bool { return strings.HasPrefix(p.Name, "tmux") }

// tmux is the real Terminal.
type tmux struct{}

func (tmux) Panes(ctx context.Context, socket string) ([]tmuxctl.Pane, error) {
	return tmuxctl.Panes(ctx, socket, model.PaneOptions...)
}

func (tmux) Screens(ctx context.Context, server tmuxctl.Server, ids []string) ([]tmuxctl.Look, error) {
	return tmuxctl.Screens(ctx, server, ids)
}

func (tmux) Look(ctx context.Context, ref tmuxctl.Ref) (tmuxctl.Look, error) {
	return ref.Look(ctx, model.PaneOptions...)
}

func (tmux) Text(ctx context.Context, pane tmuxctl.Pane, history int) (string, error) {
	return pane.Text(ctx, history)
}

func (tmux) Press(ctx context.Context, pane tmuxctl.Pane, keys tmuxctl.Keys) error {
	return pane.Press(ctx, keys)
}

func (tmux) Paste(ctx context.Context, pane tmuxctl.Pane, text string) error {
	return pane.Paste(ctx, text)
}

func (tmux) OwnOption(ctx context.Context, pane tmuxctl.Pane, name string) (string, error) {
	return pane.OwnOption(ctx, name)
}

func (tmux) SetOption(ctx context.Context, pane tmuxctl.Pane, name, value string) error {
	return pane.SetOption(ctx, name, value)
}

func (tmux) NameWindow(ctx context.Context, pane tmuxctl.Pane, name string) (string, error) {
	return pane.NameWindow(ctx, name)
}

func (tmux) Respawn(ctx context.Context, pane tmuxctl.Pane, program tmuxctl.Program) error {
	return pane.Respawn(ctx, program)
}

func (tmux) NewWindow(ctx context.Context, socket, session string, program tmuxctl.Program) (tmuxctl.Pane, error) {
	return tmuxctl.NewWindow(ctx, socket, session, program)
}

func (tmux) Split(ctx context.Context, pane tmuxctl.Pane, program tmuxctl.Program) (tmuxctl.Pane, error) {
	return pane.Split(ctx, program)
}

func (tmux) Arrange(ctx context.Context, pane tmuxctl.Pane, layout string) error {
	return pane.Arrange(ctx, layout)
}

func (tmux) Announce(ctx context.Context, server tmuxctl.Server, line string) error {
	return server.Announce(ctx, line)
}

func (tmux) AutoNameWindow(ctx context.Context, p tmuxctl.Pane) error { return p.AutoNameWindow(ctx) }
func (tmux) Close(ctx context.Context, p tmuxctl.Pane) error          { return p.Close(ctx) }
func (tmux) LeaveMode(ctx context.Context, p tmuxctl.Pane) error      { return p.LeaveMode(ctx) }
func (tmux) Select(ctx context.Context, p tmuxctl.Pane) error         { return p.Select(ctx) }
func (tmux) Line(tty string) (shell.Line, error)                      { return shell.ReadLine(tty) }
func (tmux) Show(tty, output string) error                            { return shell.Show(tty, output) }

func (tmux) AllowInterrupt(tty string) error { return shell.AllowInterrupt(tty) }
