// Package grid turns a captured tmux pane into rows of cells, so that an agent
// can ask what lies under the cursor and whether it is drawn as a hint.
package grid

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const tabStop = 8

// Cell is one character as it is drawn, with any marks that combine with it.
type Cell struct {
	Text    string
	Width   int // the columns it covers, at least 1
	Dim     bool
	Reverse bool
	Colored bool // in a colour other than the default, black, white or a grey
}

// Blank reports whether the cell shows only white space.
func (c Cell) Blank() bool { return strings.TrimSpace(c.Text) == "" }

// Row is one line of a screen. tmux leaves out the spaces at its end.
type Row []Cell

// Parse reads the output of "tmux capture-pane -p -e". tmux prints attributes
// only where they change, so they carry from one row to the next.
func Parse(text string) []Row {
	var (
		rows []Row
		pen  Cell
	)
	for line := range strings.Lines(text) {
		rows = append(rows, parseRow(strings.TrimSuffix(line, "\n"), &pen))
	}
	return rows
}

func parseRow(line string, pen *Cell) Row {
	row := make(Row, 0, utf8.RuneCountInString(line))
	for column := 0; line != ""; {
		piece, width, size, _ := ansi.DecodeSequence(line, ansi.NormalState, nil)
		line = line[max(size, 1):]
		if piece == "\t" {
			width = tabStop - column%tabStop
		}
		first, _ := utf8.DecodeRuneInString(piece)
		switch {
		case width > 0:
			row = append(row, Cell{Text: piece, Width: width, Dim: pen.Dim, Reverse: pen.Reverse, Colored: pen.Colored})
			column += width
		case strings.HasPrefix(piece, "\x1b[") && strings.HasSuffix(piece, "m"):
			pen.apply(piece[2 : len(piece)-1])
		case len(row) > 0 && first != utf8.RuneError && !unicode.IsControl(first):
			row[len(row)-1].Text += piece
		}
	}
	return row
}

// apply follows the parameters of one SGR sequence.
func (c *Cell) apply(sgr string) {
	params := strings.Split(sgr, ";")
	for i := 0; i < len(params); i++ {
		switch params[i] {
		case "", "0":
			*c = Cell{}
		case "2":
			c.Dim = true
		case "22":
			c.Dim = false
		case "7":
			c.Reverse = true
		case "27":
			c.Reverse = false
		case "30", "37", "39", "90", "97":
			c.Colored = false
		case "31", "32", "33", "34", "35", "36", "91", "92", "93", "94", "95", "96":
			c.Colored = true
		case "38", "48", "58":
			// The numbers of a colour, "5;n" or "2;r;g;b", are not attributes.
			count := 2
			if i+1 < len(params) && params[i+1] == "2" {
				count = 4
			}
			if params[i] == "38" && i+count < len(params) {
				c.Colored = hasHue(params[i+2 : i+count+1])
			}
			i += count
		}
	}
}

// hasHue is given red, green and blue, or an index into the 256 colours.
func hasHue(color []string) bool {
	if len(color) > 1 {
		return color[0] != color[1] || color[1] != color[2]
	}
	const firstGrey = 231
	index, _ := strconv.Atoi(color[0])
	return index < firstGrey && !slices.Contains([]int{0, 7, 8, 15, 16, 59, 102, 145, 188}, index)
}

// String returns the row's plain text.
func (r Row) String() string {
	var text strings.Builder
	for _, cell := range r {
		text.WriteString(cell.Text)
	}
	return text.String()
}

// Width returns the number of columns that the row's cells cover.
func (r Row) Width() int {
	width := 0
	for _, cell := range r {
		width += cell.Width
	}
	return width
}

// Cut returns the cells that begin left of column, and the rest.
func (r Row) Cut(column int) (left, right Row) {
	at := 0
	for ; at < len(r) && column > 0; at++ {
		column -= r[at].Width
	}
	return r[:at:at], r[at:]
}

// TrimRight returns the row without the blank cells at its end.
func (r Row) TrimRight() Row {
	for len(r) > 0 && r[len(r)-1].Blank() {
		r = r[:len(r)-1]
	}
	return r
}
