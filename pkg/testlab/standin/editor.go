package main

import (
	"fmt"
	"slices"
	"strings"
)

// editor is the content of the input box.
type editor struct {
	text   []rune
	cursor int
	bash   bool // ! was typed into the empty box
	stash  string
	pastes []string // pairs of a collapsed paste's label and its text
}

func (e *editor) press(k key) {
	switch {
	case k.pasted:
		e.paste(k.text)
	case k.text == "!" && e.empty():
		e.bash = true
	case k.text == keyNewline || k.text >= " " && k.text != keyBackspace:
		e.insert(k.text)
	default:
		e.control(k.text)
	}
}

func (e *editor) control(k string) {
	switch k {
	case keyBackspace:
		e.bash = e.bash && e.cursor > 0
		e.deleteBackTo(max(e.cursor-1, 0))
	case keyDelete:
		e.text = slices.Delete(e.text, e.cursor, min(e.cursor+1, len(e.text)))
	case keyCtrlU:
		start := e.cursor
		for start > 0 && e.text[start-1] != '\n' {
			start--
		}
		e.deleteBackTo(start)
	case keyCtrlS:
		if len(e.text) > 0 {
			e.stash = e.take()
		} else {
			e.insert(e.stash)
			e.stash = ""
		}
	case keyCtrlC:
		e.take()
	case keyEscape:
		e.bash = e.bash && len(e.text) > 0
	case keyLeft:
		e.cursor = max(e.cursor-1, 0)
	case keyRight:
		e.cursor = min(e.cursor+1, len(e.text))
	case keyHome, keyTmuxHome:
		e.cursor = 0
	case keyEnd, keyTmuxEnd:
		e.cursor = len(e.text)
	}
}

func (e *editor) empty() bool { return len(e.text) == 0 && !e.bash }

func (e *editor) paste(text string) {
	if command, ok := strings.CutPrefix(text, "!"); ok && e.empty() {
		e.bash, text = true, command
	}
	if breaks := strings.Count(text, "\n"); breaks > 2 || len(text) > 800 {
		label := fmt.Sprintf("[Pasted text #%d +%d lines]", len(e.pastes)/2+1, breaks)
		e.pastes, text = append(e.pastes, label, text), label
	}
	e.insert(text)
}

func (e *editor) insert(text string) {
	runes := []rune(text)
	e.text = slices.Insert(e.text, e.cursor, runes...)
	e.cursor += len(runes)
}

func (e *editor) deleteBackTo(start int) {
	e.text = slices.Delete(e.text, start, e.cursor)
	e.cursor = start
}

// take empties the box and returns what it held.
func (e *editor) take() string {
	text := strings.NewReplacer(e.pastes...).Replace(string(e.text))
	if e.bash {
		text = "!" + text
	}
	e.text, e.cursor, e.bash = nil, 0, false
	return text
}
