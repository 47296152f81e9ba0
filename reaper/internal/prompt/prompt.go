// Package prompt types at a shell's prompt: it leaves the resume command and the
// last screen in a parked pane, and takes them away again.
package prompt

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

// Timeout is how long a shell may take to draw its prompt.
const Timeout = 10 * time.Second

// errInUse means that a command line may hold someone's typing.
var errInUse = errors.New("its pane has been used since")

// Listening reports whether keys sent to the pane would reach s's command line,
// and not a program that it runs or a hook that it is still busy with.
func Listening(w *world.World, s shelf.Shell, pane tmuxctl.Pane) bool {
	process, err := w.Processes.Lookup(s.Process.PID)
	if err != nil || process.ID != s.Process || !process.InForeground() || pane.Dead || pane.InMode {
		return false
	}
	line, err := w.Terminal.Line(pane.TTY)
	if err != nil || line.Device != process.TTY {
		return false
	}
	switch shell.Name(process.Name) {
	case "": // it has replaced itself with another program
		return false
	case "dash": // it has no line editor, so a raw terminal is what a killed program left
		return !line.Raw
	case "sh": // it may be dash or bash
		return true
	}
	return line.Raw
}

// waiting reports whether s, though it seems to be listening, waits for a command
// that it has started since the process agent: a slow prompt's, say. The terminal's
// mode gives that away in bash and zsh, but not in dash or fish.
func waiting(w *world.World, s shelf.Shell, agent proctree.ID) bool {
	if !slices.Contains([]string{"dash", "sh", "fish"}, shell.Name(s.Program)) {
		return false
	}
	table, err := w.Processes.Snapshot()
	return err != nil || slices.ContainsFunc(table.Tree(s.Process.PID), func(p proctree.Process) bool {
		return p.Parent == s.Process.PID && p.InForeground() && p.Start > agent.Start
	})
}

// running reports whether s has given its terminal to a command.
func running(w *world.World, s shelf.Shell) bool {
	process, err := w.Processes.Lookup(s.Process.PID)
	return err == nil && !process.InForeground()
}

// HoldsCommand reports whether the very shell that reaper typed into is at its
// prompt, with reaper's command there and nothing else.
func HoldsCommand(w *world.World, look tmuxctl.Look, pane *shelf.Pane) bool {
	if pane.Typed == "" || !Listening(w, pane.Shell, look.Pane) {
		return false
	}
	prompt, held := shell.Holds(look, pane.Typed)
	return held && prompt == pane.Prompt
}

// Unused reports whether the shell that reaper typed into is at an empty prompt, which
// nobody is about to type at.
func Unused(w *world.World, look tmuxctl.Look, pane *shelf.Pane) bool {
	if look.Watched && look.Active || !Listening(w, pane.Shell, look.Pane) {
		return false
	}
	// A prompt that ends in ">" may be asking for the rest of a command.
	last, _ := shell.Holds(look, "")
	return atOldPrompt(look, pane) || shell.Bare(look) && !strings.HasSuffix(last, ">")
}

// atOldPrompt reports whether the cursor follows the word that reaper's command once did.
func atOldPrompt(look tmuxctl.Look, pane *shelf.Pane) bool {
	last, atEnd := shell.Holds(look, "")
	return atEnd && last != "" && last == pane.Prompt
}

// Until calls try each time that a record's shell is seen at a prompt, until it is done.
func Until(ctx context.Context, w *world.World, record *shelf.Record, timeout time.Duration, try func(tmuxctl.Look) (bool, error)) error {
	// An agent leaves the cursor at the start of a row, and most prompts do not.
	return typist{w: w, record: record}.untilDrawn(ctx, timeout, func(look tmuxctl.Look) bool { return look.CursorX > 0 }, try)
}

// untilDrawn is Until, given how to tell that a prompt has been drawn.
func (t typist) untilDrawn(ctx context.Context, timeout time.Duration, drawn func(tmuxctl.Look) bool, try func(tmuxctl.Look) (bool, error)) error {
	// A shell can seem to listen for a moment between two commands. A prompt proves
	// that it does, and so does keeping at it for this long.
	const unprompted = 800 * time.Millisecond
	w, pane := t.w, t.record.Pane
	var since time.Time
	return world.Until(ctx, timeout, func() (bool, error) {
		look, err := w.Look(ctx, pane.Ref)
		switch {
		case err != nil:
			return false, err
		case !w.Processes.Alive(pane.Shell.Process):
			return false, errInUse
		case !Listening(w, pane.Shell, look.Pane):
			since = time.Time{}
			return false, nil
		case since.IsZero():
			since = time.Now()
		}
		if !drawn(look) && time.Since(since) < unprompted {
			return false, nil
		}
		// Asked last, since it reads every process.
		if waiting(w, pane.Shell, t.record.Process) {
			since = time.Time{}
			return false, nil
		}
		return try(look)
	})
}
