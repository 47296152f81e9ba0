package resume

import (
	"context"
	"errors"
	"slices"

	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/iterm"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/prompt"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// InTab resumes a session in a new tmux window or iTerm2 tab. It has the
// user's shell there run resume, a command to which it appends the session's id,
// so that the agent starts with all that the start-up files give it.
func InTab(ctx context.Context, w *world.World, query string, options model.ResumeOptions, resume []string) (model.Parked, error) {
	var record shelf.Record
	err := withRecord(ctx, w, query, func(found shelf.Record) error {
		kind, err := w.Agent(found.Agent)
		if err != nil {
			return err
		}
		if record, err = relocated(w, found, kind.Traits(), options.Dir); err != nil {
			return err
		}
		return ready(ctx, w, record, w.OwnGroup(), options)
	})
	if err != nil {
		return model.Parked{}, err
	}
	command := shell.Join(append(slices.Clone(resume), record.ID))
	if w.Getenv("TMUX") == "" && iterm.Hosts(w.Getenv) {
		return model.Describe(record), iterm.OpenTab(ctx, command)
	}
	return model.Describe(record), runInWindow(ctx, w, record, command)
}

func runInWindow(ctx context.Context, w *world.World, record shelf.Record, command string) error {
	beside, err := currentPane(ctx, w, record)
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
	pane, like, err := prompt.OpenWindow(ctx, w, beside.Server.Socket, beside.Session, like, record.Launch.Dir)
	if err != nil {
		return err
	}

	record.Pane = &shelf.Pane{Ref: pane.Ref, Shell: like}
	if err := prompt.Until(ctx, w, &record, prompt.Timeout, func(look tmuxctl.Look) (bool, error) {
		return true, w.Terminal.Paste(ctx, look.Pane, command)
	}); err != nil {
		return err
	}
	if err := prompt.Until(ctx, w, &record, world.EchoTimeout, func(look tmuxctl.Look) (bool, error) {
		if _, held := shell.Holds(look, command); !held {
			return false, nil
		}
		return true, w.Terminal.Press(ctx, look.Pane, tmuxctl.Enter)
	}); err != nil {
		return err
	}
	return w.Terminal.Select(ctx, pane)
}

// currentPane returns a pane of the tmux session that reaper runs in or, outside
// tmux, of the one that record was parked in.
func currentPane(ctx context.Context, w *world.World, record shelf.Record) (tmuxctl.Pane, error) {
	socket, sessionID := tmuxctl.Current(w.Getenv)
	wanted := func(p tmuxctl.Pane) bool { return p.SessionID == sessionID }
	if socket == "" && record.Pane != nil {
		socket = record.Pane.Server.Socket
		wanted = func(p tmuxctl.Pane) bool { return p.Session == record.Pane.Session }
	}
	if socket == "" || !w.MayTouch(socket) {
		return tmuxctl.Pane{}, errors.New("--tab needs iTerm2, or a tmux server that reaper may use")
	}
	panes, err := w.Terminal.Panes(ctx, socket)
	if err != nil || len(panes) == 0 {
		return tmuxctl.Pane{}, errors.Join(errors.New("there is no tmux session to open a window in"), err)
	}
	return panes[max(slices.IndexFunc(panes, wanted), 0)], nil
}
