package picker

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// style is an SGR parameter.
type style string

const (
	normal  style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "1;31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	accent  style = "36"
)

func (s style) on(text string) string {
	if s == normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

// fit cuts or pads a line to exactly width cells.
func fit(line string, width int) string {
	if width <= 0 {
		return ""
	}
	line = ansi.TruncateWc(line, width, "…")
	return line + strings.Repeat(" ", max(0, width-ansi.StringWidthWc(line)))
}

// settleWidth drops the joiners and modifiers that terminals measure in different
// ways, which would push the columns after an emoji out of line.
func settleWidth(r rune) rune {
	const lightestSkin, darkestSkin = 0x1F3FB, 0x1F3FF
	if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Me) || lightestSkin <= r && r <= darkestSkin {
		return -1
	}
	return r
}
