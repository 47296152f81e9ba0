package main

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

// Sizes, in pixels.
const cellWidth, cellHeight, fontSize, margin = 9, 20, 15, 16

const background, foreground = "#1b1e25", "#d5d9e0"

// colours is by SGR code. The default colour is inherited.
var colours = map[string]string{"31": "#ef7a80", "32": "#8fce7d", "33": "#e6c27a", "35": "#cb8fe6", "36": "#62c3d0", "39": ""}

// pen is the terminal's attributes, which carry over from row to row.
type pen struct {
	colour      string
	bold, faint bool
}

func (p *pen) set(codes string) {
	for code := range strings.SplitSeq(codes, ";") {
		switch code {
		case "", "0":
			*p = pen{}
		case "1":
			p.bold = true
		case "2":
			p.faint = true
		}
		if colour, known := colours[code]; known {
			p.colour = colour
		}
	}
}

func (p *pen) attributes() (text string) {
	if p.colour != "" {
		text += ` fill="` + p.colour + `"`
	}
	if p.bold {
		text += ` font-weight="bold"`
	}
	if p.faint {
		text += ` opacity=".55"`
	}
	return text
}

// token is a change of attributes, a word, or a space.
var token = regexp.MustCompile("\x1b\\[([0-9;]*)m|[^\x1b ]+| ")

// draw places every character in its cell, so that columns line up in any font.
// Each must be one cell wide.
func draw(screen string) string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="%d" fill="%s">`+"\n"+
		"<title>reaper parked: a list of parked sessions, and a preview of one</title>\n"+
		`<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n",
		columns*cellWidth+2*margin, rows*cellHeight+2*margin, fontSize, foreground, background)
	var p pen
	for row, line := range strings.Split(screen, "\n") {
		column := 0
		for _, match := range token.FindAllStringSubmatch(line, -1) {
			text := match[0]
			if text[0] == '\x1b' {
				p.set(match[1])
				continue
			}
			var xs []string
			for range text {
				xs, column = append(xs, fmt.Sprint(margin+column*cellWidth)), column+1
			}
			if text != " " {
				fmt.Fprintf(&svg, `<text x="%s" y="%d"%s>%s</text>`+"\n",
					strings.Join(xs, " "), margin+row*cellHeight+fontSize, p.attributes(), html.EscapeString(text))
			}
		}
	}
	return svg.String() + "</svg>\n"
}
