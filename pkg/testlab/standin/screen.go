package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// screen owns the terminal. Classic prints the conversation once and redraws the
// view beneath it; fullscreen redraws everything, with the view at the bottom.
type screen struct {
	fullscreen    bool
	width, height int
	cooked        *term.State // nil while the terminal is not ours

	conversation []string
	printed      int  // how much of the conversation is on the terminal
	shown        view // and the view below it
	wipe         bool
}

func (s *screen) open(fullscreen bool, model string) error {
	s.fullscreen = fullscreen
	s.conversation = append(banner(model), s.conversation...)
	return s.acquire()
}

func banner(model string) []string {
	return []string{
		" ▐▛███▛█   Claude Code " + grey("v"+version+" (stand-in)"),
		"▝▜██████▀  " + grey(modelLabel(model)+" · API Usage Billing"),
		" ▝▝   ▝▝   " + grey(strings.Replace(workingDir(), os.Getenv("HOME"), "~", 1)),
		"",
	}
}

func (s *screen) acquire() (err error) {
	if s.cooked != nil {
		return nil
	}
	if s.cooked, err = term.MakeRaw(0); err != nil {
		return fmt.Errorf("standard input is not a terminal: %w", err)
	}
	fmt.Print(ansi.HideCursor, ansi.SetModeBracketedPaste)
	if s.fullscreen {
		fmt.Print(ansi.SetModeAltScreenSaveCursor, ansi.SetModeMouseAnyEvent)
	}
	s.printed, s.shown = 0, view{}
	s.width, s.height, err = term.GetSize(0)
	return err
}

// release hands the terminal back. Classic leaves its last view behind.
func (s *screen) release() {
	if s.cooked == nil {
		return
	}
	if s.fullscreen {
		fmt.Print(ansi.ResetModeMouseAnyEvent, ansi.ResetModeAltScreenSaveCursor)
	} else {
		fmt.Print(strings.Repeat("\r\n", len(s.shown.lines)-s.shown.cursorY))
	}
	fmt.Print(ansi.ResetModeBracketedPaste, ansi.ShowCursor)
	_ = term.Restore(0, s.cooked) // fails only if the terminal is gone
	s.cooked = nil
}

func (s *screen) resize() {
	if width, height, err := term.GetSize(0); err == nil {
		s.width, s.height, s.wipe = width, height, true
	}
}

func (s *screen) clear(model string) { s.conversation, s.wipe = banner(model), true }

func (s *screen) say(text string) {
	s.conversation = append(append(s.conversation, strings.Split(text, "\n")...), "")
}

func (s *screen) prompt(text string) { s.say("\x1b[48;5;237m❯ " + indent(text, 2) + reset) }
func (s *screen) reply(text string)  { s.say("● " + indent(text, 2)) }
func (s *screen) result(text string) { s.say("  ⎿  " + indent(text, 5)) }

func indent(text string, by int) string {
	return strings.ReplaceAll(ansi.Strip(text), "\n", "\n"+strings.Repeat(" ", by))
}

func (s *screen) draw(v view) {
	if s.cooked == nil {
		return
	}
	for i, line := range v.lines {
		v.lines[i] = ansi.Truncate(line, s.width, "…")
	}
	if over := len(v.lines) - s.height; over > 0 {
		v.lines, v.cursorY = v.lines[over:], max(v.cursorY-over, 0)
	}

	var start string
	var above []string
	if s.fullscreen || s.wipe {
		room := s.height - len(v.lines)
		start, above = ansi.CursorHomePosition, s.wrap(s.conversation[max(len(s.conversation)-room, 0):])
		above = above[max(len(above)-room, 0):]
		if s.fullscreen {
			above = append(above, make([]string, room-len(above))...)
		}
	} else {
		start, above = cursorUp(s.shown.cursorY), s.wrap(s.conversation[s.printed:])
	}
	// Erasing starts in the second column: from the top left corner, tmux would keep the screen as history.
	fmt.Print(ansi.SetWindowTitle(v.title) + start + ansi.EraseEntireLine + "\x1b[2G" + ansi.EraseScreenBelow + "\r" +
		strings.Join(slices.Concat(above, v.lines), "\r\n") +
		cursorUp(len(v.lines)-1-v.cursorY) + ansi.CursorHorizontalAbsolute(v.cursorX+1))
	s.printed, s.shown, s.wipe = len(s.conversation), v, false
}

func (s *screen) wrap(lines []string) (rows []string) {
	for _, line := range lines {
		rows = append(rows, strings.Split(ansi.Hardwrap(line, s.width, true), "\n")...)
	}
	return rows
}

func cursorUp(rows int) string {
	if rows == 0 {
		return "\r"
	}
	return "\r" + ansi.CursorUp(rows)
}
