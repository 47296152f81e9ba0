package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// view is the part of the screen that changes: all below the conversation.
type view struct {
	lines            []string
	cursorX, cursorY int
	title            string
}

func (s *session) view() view {
	var v view
	if s.dialog != nil {
		v = s.dialog.view(s.screen.width)
	} else {
		v = s.boxView()
	}
	v.title = "✳ " + cmp.Or(s.name, s.title, "Claude Code")
	return v
}

func (s *session) boxView() view {
	var above []string
	for _, p := range s.queue {
		above = append(above, "❯ "+strings.ReplaceAll(p.text, "\n", " "), "  ⎿  Queued · ctrl+x ctrl+s to send now", "")
	}
	if s.turn != nil {
		above = append(above, "✽ Beaming…", "")
	}
	below := []string{"  " + grey(s.footer())}
	if typed := string(s.box.text); slices.Contains([]string{"/e", "/ex", "/exi", "/exit"}, typed) {
		menu := []string{"  ❯ /exit                       Exit the CLI", "    /context                    Show what fills the context"}
		if s.screen.fullscreen {
			above = append(above, menu...)
		} else {
			below = menu
		}
	}
	v := s.box.view(s.screen.width, s.placeholder())
	v.cursorY += len(above) + 1
	v.lines = slices.Concat(above, []string{rule(s.name, s.screen.width)}, v.lines, []string{rule("", s.screen.width)}, below)
	return v
}

func (s *session) placeholder() string {
	switch {
	case len(s.queue) > 0:
		return "Press up to edit queued messages"
	case len(s.log.messages) == 0:
		return `Try "fix typecheck errors"`
	}
	return ""
}

var modeLabels = map[string]string{
	"acceptEdits":       "⏵⏵ accept edits on",
	"plan":              "⏸ plan mode on",
	"bypassPermissions": "⏵⏵ bypass permissions on",
}

func (s *session) footer() string {
	if s.box.bash {
		return "! for shell mode"
	}
	parts := []string{cmp.Or(modeLabels[s.mode], "⏸ manual mode on")}
	for _, kind := range []taskKind{shellTask, monitorTask} {
		if n := s.count(kind); n > 0 {
			parts = append(parts, plural(n, string(kind)))
		}
	}
	switch {
	case s.turn != nil:
		parts = append(parts, "esc to interrupt")
	case s.count(shellTask)+s.count(monitorTask)+s.count(agentTask) > 0:
		parts = append(parts, "↓ to manage")
	case s.box.empty():
		parts = append(parts, "? for shortcuts")
	}
	left := strings.Join(parts, " · ")
	if s.box.stash == "" {
		return left
	}
	const notice = "draft stashed"
	room := max(s.screen.width-4-len(notice), 1)
	return fmt.Sprintf("%-*s%s", room, ansi.Truncate(left, room-1, "…"), notice)
}

// view lays out the lines between the rules.
func (e *editor) view(width int, placeholder string) view {
	sign := "❯\u00a0"
	if e.bash {
		sign = "!\u00a0"
	}
	if e.empty() && placeholder != "" {
		return view{lines: []string{sign + reverse(placeholder[:1]) + "\x1b[2m" + placeholder[1:] + reset}, cursorX: 2}
	}
	v, x := view{lines: []string{sign}}, 2
	for i, r := range append(slices.Clone(e.text), '\n') {
		cell := string(r)
		if r < ' ' {
			cell = " "
		}
		if x+ansi.StringWidth(cell) > width {
			v.lines, x = append(v.lines, "  "), 2
		}
		last := len(v.lines) - 1
		if i == e.cursor {
			v.cursorX, v.cursorY, cell = x, last, reverse(cell)
		}
		v.lines[last] += cell
		x += ansi.StringWidth(cell)
		if r == '\n' && i < len(e.text) {
			v.lines, x = append(v.lines, "  "), 2
		}
	}
	return v
}

const reset = "\x1b[0m"

func grey(text string) string    { return "\x1b[38;5;246m" + text + reset }
func reverse(text string) string { return "\x1b[7m" + text + reset }

func rule(name string, width int) string {
	if name != "" {
		name = " " + name + " ─"
	}
	return "\x1b[38;5;244m" + strings.Repeat("─", max(width-ansi.StringWidth(name), 1)) + name + reset
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
