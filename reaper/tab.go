package reaper

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/iterm"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/tmuxctl"
)

// ResumeInTab resumes a session in a new tmux window or iTerm2 tab. It has the
// user's shell there run resume, a command to which it appends the session's id,
// so that the agent starts with all that the start-up files give it.
func (r *Reaper) ResumeInTab(ctx context.Context, query string, options ResumeOptions, resume []string) (Parked, error) {
	var record shelf.Record
	err := r.withRecord(ctx, query, func(found shelf.Record) (err error) {
		record, err = r.ready(ctx, found.ID, ownGroup(), options)
		return err
	})
	if err != nil {
		return Parked{}, err
	}
	command := shell.Join(append(slices.Clone(resume), record.ID))
	if os.Getenv("TMUX") == "" && iterm.Hosts(os.Getenv) {
		return describeRecord(record), iterm.OpenTab(ctx, command)
	}
	return describeRecord(record), r.runInWindow(ctx, record, command)
}

func (r *Reaper) runInWindow(ctx context.Context, record shelf.Record, command string) error {
	beside, err := r.currentPane(ctx, record)
	if err != nil {
		return err
	}
	like := shelf.Shell{Program: "/bin/sh"}
	switch {
	case record.Pane != nil:
		like = record.Pane.Shell
	case shell.Known(beside.DefaultShell):
		like = shelf.Shell{Program: beside.DefaultShell, Login: true}
	}
	pane, like, err := openWindow(ctx, beside.Server.Socket, beside.Session, like, record.Launch.Dir)
	if err != nil {
		return err
	}

	record.Pane = &shelf.Pane{Ref: pane.Ref, Shell: like}
	p := &parking{Reaper: r, record: record}
	if err := p.untilPrompt(ctx, promptPatience, func(look tmuxctl.Look) (bool, error) {
		return true, look.Paste(ctx, command)
	}); err != nil {
		return err
	}
	if err := p.untilPrompt(ctx, echoPatience, func(look tmuxctl.Look) (bool, error) {
		if _, held := shell.Holds(look, command); !held {
			return false, nil
		}
		return true, look.Press(ctx, tmuxctl.Enter)
	}); err != nil {
		return err
	}
	return pane.Select(ctx)
}

// currentPane returns a pane of the tmux session that reaper runs in or, outside
// tmux, of the one that record was parked in.
func (r *Reaper) currentPane(ctx context.Context, record shelf.Record) (tmuxctl.Pane, error) {
	socket, sessionID := tmuxctl.Current(os.Getenv)
	wanted := func(p tmuxctl.Pane) bool { return p.SessionID == sessionID }
	if socket == "" && record.Pane != nil {
		socket = record.Pane.Server.Socket
		wanted = func(p tmuxctl.Pane) bool { return p.Session == record.Pane.Session }
	}
	if socket == "" || !r.mayTouch(socket) {
		return tmuxctl.Pane{}, errors.New("--tab needs iTerm2, or a tmux server that reaper may use")
	}
	panes, err := tmuxctl.Panes(ctx, socket)
	if err != nil || len(panes) == 0 {
		return tmuxctl.Pane{}, errors.Join(errors.New("there is no tmux session to open a window in"), err)
	}
	return panes[max(slices.IndexFunc(panes, wanted), 0)], nil
}
