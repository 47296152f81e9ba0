package picker

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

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
