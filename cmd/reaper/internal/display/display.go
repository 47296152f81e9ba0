// Package display writes tables and sentences that fit a terminal.
package display

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/reaper/reaper/internal/plain"
)

// Style is an SGR code.
type Style string

// The styles.
const (
	Normal  Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Magenta Style = "35"
	Cyan    Style = "36"
	Alarm         = Bold + ";" + Red
)

// On returns text in the style.
func (s Style) On(text string) string {
	if s == Normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

// Screen is somewhere to write.
type Screen struct {
	io.Writer
	Width int
	Color bool
	// Terminal is set when a person is looking.
	Terminal bool
}

// On returns the screen of a file: its terminal's or, if it is none, 80 plain columns.
func On(file *os.File) Screen {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return Screen{Writer: file, Width: 80}
	}
	if width < 40 {
		width = 80
	}
	return Screen{Writer: file, Width: width, Terminal: true, Color: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Paint returns text in a style, if the screen has colour.
func (s Screen) Paint(style Style, text string) string {
	if !s.Color {
		return text
	}
	return style.On(text)
}

// Say writes a sentence, as plain text. A terminal gets it wrapped between words.
func (s Screen) Say(format string, args ...any) {
	text := plain.Text(fmt.Sprintf(format, args...))
	if s.Terminal {
		text = strings.Join(wrap(text, s.Width), "\n")
	}
	fmt.Fprintln(s, text)
}

// wrap breaks lines at spaces alone, so that a flag, a path or an id stays whole.
func wrap(text string, width int) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		indent := paragraph[:len(paragraph)-len(strings.TrimLeft(paragraph, " "))]
		line := indent
		for i, word := range strings.Split(paragraph[len(indent):], " ") {
			switch {
			case i == 0:
				line += word
			case ansi.StringWidth(line+" "+word) > width && word != "":
				lines, line = append(lines, strings.TrimRight(line, " ")), indent+word
			default:
				line += " " + word
			}
		}
		lines = append(lines, line)
	}
	return lines
}
