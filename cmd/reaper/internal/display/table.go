package display

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/internal/plain"
)

// Column is one column of a table.
type Column struct {
	Title string
	Right bool
	// Share, unless 0, is the percentage of the screen at which its cells are cut.
	Share int
}

// Cell is text, which need not be safe to print, in a style.
type Cell struct {
	Text  string
	Style Style
}

// Row is a row's cells.
type Row struct {
	Cells []Cell
	// Command is a shell command to print under the row.
	Command string
}

const gap = "  "

// Table writes rows under their titles. The last column takes the room that the
// others leave, and wraps.
func (s Screen) Table(columns []Column, rows []Row) {
	var titles Row
	widths := make([]int, len(columns))
	room := s.Width
	for i, column := range columns {
		titles.Cells = append(titles.Cells, Cell{column.Title, Bold})
		widths[i] = ansi.StringWidth(column.Title)
		for _, row := range rows {
			widths[i] = max(widths[i], ansi.StringWidth(plain.Line(row.Cells[i].Text)))
		}
		if column.Share > 0 {
			widths[i] = min(widths[i], s.Width*column.Share/100)
		}
		if i == len(columns)-1 {
			widths[i] = max(room, 12)
		}
		room -= widths[i] + len(gap)
	}

	if columns[0].Title != "" {
		s.row(columns, widths, titles)
	}
	for _, row := range rows {
		s.row(columns, widths, row)
	}
}

func (s Screen) row(columns []Column, widths []int, row Row) {
	last := len(columns) - 1
	var line strings.Builder
	for i, cell := range row.Cells[:last] {
		text := ansi.Truncate(plain.Line(cell.Text), widths[i], "…")
		padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(text))
		if text = s.Paint(cell.Style, text); columns[i].Right {
			text, padding = padding, text
		}
		line.WriteString(text + padding + gap)
	}

	front := line.String()
	for paragraph := range strings.SplitSeq(row.Cells[last].Text, "\n") {
		for _, text := range fold(plain.Line(paragraph), widths[last]) {
			fmt.Fprintln(s, strings.TrimRight(front+s.Paint(row.Cells[last].Style, text), " "))
			front = strings.Repeat(" ", ansi.StringWidth(front))
		}
	}
	for _, line := range continued(plain.Command(row.Command), s.Width-len(gap)) {
		fmt.Fprintln(s, gap+s.Paint(Dim, line))
	}
}

// fold is wrap that also breaks a word longer than width, after a slash if it can.
func fold(text string, width int) (lines []string) {
	for _, line := range wrap(text, width) {
		for ansi.StringWidth(line) > width {
			head := ansi.Truncate(line, width, "")
			if slash := strings.LastIndexByte(head, '/'); slash > 0 {
				head = head[:slash+1]
			}
			lines, line = append(lines, head), line[len(head):]
		}
		lines = append(lines, line)
	}
	return lines
}
