package main

import "fmt"

// dialog is a question that takes the place of the input box.
type dialog struct {
	waitingFor string
	text       []string
	choices    []choice
	selected   int
	hint       string
	cancel     func()
}

type choice struct {
	label string
	pick  func()
}

func (s *session) pressInDialog(k key) {
	d := s.dialog
	switch digit := len(k.text) == 1 && k.text[0] >= '1' && int(k.text[0]-'1') < len(d.choices); {
	case k.pasted:
	case k.text == keyUp:
		d.selected = max(d.selected-1, 0)
	case k.text == keyDown:
		d.selected = min(d.selected+1, len(d.choices)-1)
	case k.text == keyEscape:
		s.dialog = nil
		d.cancel()
	case k.text == keyEnter:
		s.dialog = nil
		d.choices[d.selected].pick()
	case digit:
		s.dialog = nil
		d.choices[k.text[0]-'1'].pick()
	}
}

func (d *dialog) view(width int) view {
	v := view{lines: []string{rule("", width)}, cursorX: 2}
	for _, line := range d.text {
		v.lines = append(v.lines, "  "+line)
	}
	v.lines = append(v.lines, "")
	v.cursorY = len(v.lines) + d.selected
	for i, c := range d.choices {
		pointer := " "
		if i == d.selected {
			pointer = "❯"
		}
		v.lines = append(v.lines, fmt.Sprintf("  %s %d. %s", pointer, i+1, c.label))
	}
	v.lines = append(v.lines, "", "  "+grey(d.hint))
	return v
}
