package prompt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

var (
	// errWatched means that someone has come to the pane, and may be typing.
	errWatched = errors.New("someone is looking at its pane")
	errGarbled = errors.New("the shell did not show it as it was given")
)

// typist leaves the way back in one pane, and notes in the record what it did.
type typist struct {
	w      *world.World
	record *shelf.Record
	// late is set when the pane may have been used since the agent left it.
	late bool
	// asked is set when someone has just asked for the session, perhaps from the pane beside.
	asked bool
}

// HandBack leaves the last screen and the resume command in a record's pane. Until
// they are there, or someone has taken the pane over, the command stays owed, for a
// later survey. The error is one of tmux's. The caller saves the record.
func HandBack(ctx context.Context, w *world.World, record *shelf.Record, late bool) error {
	return typist{w: w, record: record, late: late}.owe(ctx)
}

// TypeAgain is HandBack for a session that is about to be woken.
func TypeAgain(ctx context.Context, w *world.World, record *shelf.Record) error {
	return typist{w: w, record: record, late: true, asked: true}.owe(ctx)
}

func (t typist) owe(ctx context.Context) error {
	w, record := t.w, t.record
	err := t.handBack(ctx)
	record.Pane.Owed = err != nil
	switch {
	case errors.Is(err, world.ErrTimeout), errors.Is(err, errWatched):
		w.Log.Debugf("the command of %s is still to be typed: %v", model.Name(*record), err)
	case errors.Is(err, errInUse), errors.Is(err, errGarbled):
		record.Pane.Owed = false
		w.Warn(record, fmt.Errorf("no command was typed, because %w; run: reaper resume %s", err, record.ID))
	default:
		return err
	}
	return nil
}

func (t typist) handBack(ctx context.Context) error {
	timeout := Timeout
	if t.late && !t.asked {
		timeout = time.Second // the next survey can as well take it up again
	}
	var look tmuxctl.Look
	if err := Until(ctx, t.w, t.record, timeout, func(seen tmuxctl.Look) (bool, error) {
		look = seen
		return true, t.unwatched(look)
	}); err != nil {
		return err
	}
	if err := t.label(ctx, look.Pane); err != nil {
		return err
	}
	if err := t.typeCommand(ctx, look); err != nil {
		return err
	}
	return t.paint(ctx)
}

// unwatched objects to a viewer, other than one who has just parked the session from within.
func (t typist) unwatched(look tmuxctl.Look) error {
	if t.asked && !look.Active { // their keys go elsewhere
		return nil
	}
	if look.Watched && (t.late || t.record.Trigger != shelf.Self) {
		return errWatched
	}
	return nil
}

// typeCommand types the first of the lines that bring the session back which will stand at the prompt.
func (t typist) typeCommand(ctx context.Context, look tmuxctl.Look) (err error) {
	pane, launch := t.record.Pane, t.record.Launch
	lines := shell.Lines(launch, t.record.ID, t.reaperCommand(ctx))
	if t.late {
		script, _ := t.w.Store.Path(t.record.ID, shelf.Script) // the id is that of a record
		earlierReleases := []string{shell.Plain(launch), ". " + shell.Quote(script)}
		for _, text := range slices.Concat(lines[:len(lines)-1], earlierReleases, lines[len(lines)-1:]) {
			if prompt, held := shell.Holds(look, text); held {
				pane.Typed, pane.Prompt = text, prompt
				return nil
			}
		}
		if !shell.Bare(look) && !atOldPrompt(look, pane) {
			return errInUse
		}
	}

	for i, text := range lines {
		if i == len(lines)-1 || shell.Typeable(text, look.Width*(look.Height-promptRows)) && shell.Reads(t.shellEnv(), text) {
			if err = t.typeAfresh(ctx, text); !errors.Is(err, errGarbled) {
				break
			}
		}
	}
	return err
}

// shellEnv is what the pane's shell was started with.
func (t typist) shellEnv() []string {
	process, err := t.w.Processes.Lookup(t.record.Pane.Shell.Process.PID)
	if err != nil {
		return nil
	}
	return t.w.Processes.Describe(process).Env
}

// reaperCommand is how the pane's shell runs this reaper. What that shell has exported
// since it started cannot be read, but the agent inherited it.
func (t typist) reaperCommand(ctx context.Context) []string {
	if attempt := t.record.Attempt; attempt != nil && attempt.RemainOnExit != nil && t.record.Pane.Shell.Login {
		return t.w.CommandIn() // it is a new shell, and the system's profile may have set its PATH
	}
	e, _ := t.w.Environment(ctx, t.record.Launch) // the shell's own must then do
	inherited, _ := e.Restore(nil)
	return t.w.CommandIn(t.shellEnv(), inherited)
}

// typeAfresh types text at a new prompt, on a screen that holds nothing else.
func (t typist) typeAfresh(ctx context.Context, text string) error {
	w, pane := t.w, t.record.Pane
	if err := t.reset(ctx); err != nil {
		return err
	}
	if err := t.untilDrawn(ctx, Timeout, shell.Prompted, func(look tmuxctl.Look) (bool, error) {
		if err := t.unwatched(look); err != nil {
			return false, err
		}
		if !shell.Prompted(look) { // it may be ignoring Ctrl-C
			if err := w.Terminal.Press(ctx, look.Pane, tmuxctl.CtrlU); err != nil {
				return false, err
			}
		}
		return true, w.Terminal.Paste(ctx, look.Pane, text)
	}); err != nil {
		return err
	}
	err := world.Until(ctx, world.EchoTimeout, func() (held bool, err error) {
		look, err := w.Look(ctx, pane.Ref)
		if err != nil {
			return false, err
		}
		pane.Prompt, held = shell.Holds(look, text)
		// Someone may have pressed Enter already.
		return held || running(w, pane.Shell), nil
	})
	if errors.Is(err, world.ErrTimeout) {
		return errGarbled
	}
	if err == nil {
		pane.Typed = text
		world.Reached("typed", *t.record)
	}
	return err
}

// reset clears the screen and asks for a new prompt. Whatever was typed as the agent
// left goes to the scrollback, and is not run.
func (t typist) reset(ctx context.Context) error {
	terminal, program := t.w.Terminal, t.record.Pane.Shell
	return t.untilDrawn(ctx, Timeout, func(tmuxctl.Look) bool { return true }, func(look tmuxctl.Look) (bool, error) {
		if err := t.unwatched(look); err != nil {
			return false, err
		}
		if !shell.Cleared(look) {
			return false, terminal.Show(look.TTY, clearScreen)
		}
		// zsh adopts the raw mode of a program that was killed, and then takes Ctrl-C for a plain key.
		if shell.Name(program.Program) == "zsh" {
			if err := terminal.AllowInterrupt(look.TTY); err != nil {
				return false, err
			}
		}
		return true, terminal.Press(ctx, look.Pane, shell.Reset(program))
	})
}

// paint puts the last screen above the command. It comes last, when the room that
// the prompt and the command leave is known, and the shell has nothing more to draw.
func (t typist) paint(ctx context.Context) error {
	look, err := t.w.Look(ctx, t.record.Pane.Ref)
	if err != nil {
		return err
	}
	if _, held := shell.Holds(look, t.record.Pane.Typed); !held || hasBanner(look) {
		return nil
	}
	last, _ := t.w.Store.Read(t.record.ID, shelf.LastScreen) // a lost or imported session may have none
	if err := t.w.Terminal.Show(look.TTY, abovePrompt(look, *t.record, string(last))); err != nil {
		return err
	}
	world.Reached("painted", *t.record)
	return nil
}

// Tell is HandBack outside tmux, where nothing can be typed: it leaves the command
// on the screen of the terminal at tty.
func Tell(w *world.World, record shelf.Record, tty string) error {
	lines := shell.Lines(record.Launch, record.ID, w.CommandIn([]string{"PATH=" + w.Getenv("PATH"), "HOME=" + w.Getenv("HOME")}))
	command := lines[max(0, slices.IndexFunc(lines, func(line string) bool { return shell.Typeable(line, math.MaxInt) }))]
	rows := []string{"", "── reaper parked this session; this brings it back ──", command}
	for _, note := range model.Describe(record).Aftermath() {
		rows = append(rows, plain.Line(note))
	}
	return w.Terminal.Show(tty, strings.Join(rows, "\r\n")+"\r\n")
}
