package picker

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
)

// layout shares out the terminal. Besides the list and the page, there is a row
// each for the query, the page's tabs and the help.
type layout struct {
	list, page           int // rows; no page is shown if it has none
	listWidth, pageWidth int
	sideBySide           bool
}

func (m *model) layout() layout {
	const (
		wide        = 140 // columns that fit the page beside the list
		minSplit    = 7   // rows that fit it below
		besideWidth = len(" | ")
	)
	body := max(1, m.height-2)
	l := layout{listWidth: m.width, pageWidth: m.width - len(gap)}
	switch {
	case m.width >= wide:
		l.sideBySide, l.list, l.listWidth = true, body, min(m.width*4/7, 110)
		l.pageWidth = m.width - l.listWidth - besideWidth
	case m.page != previewPage: // the reader has asked for more
		l.list = min(len(m.rows), body/7)
	case body < minSplit:
		l.list = body
	default:
		l.list = min(len(m.rows), body*2/5)
	}
	l.list = max(1, l.list)
	l.page = max(0, body-l.list-1)
	if l.sideBySide {
		l.page = body - 1
	}
	return l
}

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width <= 0 || m.height <= 0 {
		return view
	}
	prompt, cursor := m.drawPrompt()
	lines := slices.Concat([]string{prompt}, m.drawBody(), []string{m.drawFooter()})
	// On the very smallest terminals the last rows stay, since a question is there.
	lines = lines[max(0, len(lines)-m.height):]
	for i, line := range lines {
		lines[i] = fit(line, m.width)
	}
	view.Content = strings.Join(lines, "\n")
	if !m.confirming {
		view.Cursor = tea.NewCursor(min(cursor, m.width-1), 0)
	}
	return view
}

func (m *model) drawPrompt() (line string, cursor int) {
	const label = "parked › "
	count := fmt.Sprintf(" %d/%d ", len(m.matches), len(m.rows))
	if m.rest != nil {
		count = ""
	}
	room := m.width - len(count)
	query := m.query
	for len(query) > 0 && ansi.StringWidthWc(label+string(query)) >= room {
		query = query[1:]
	}
	line = display.Cyan.On(label) + string(query)
	return fit(line, room) + display.Dim.On(count), ansi.StringWidthWc(line)
}

func (m *model) drawBody() []string {
	l := m.layout()
	list := m.drawList(l)
	page := make([]string, l.page)
	visible, first := m.visibleLines()
	copy(page, visible)
	tabs := m.drawTabs(l, first, len(visible))
	if l.sideBySide {
		for i, line := range append([]string{tabs}, page...) {
			list[i] = fit(list[i], l.listWidth) + display.Dim.On(" │ ") + line
		}
		return list
	}
	if l.list < m.height-2 {
		list = append(list, display.Dim.On("─")+" "+tabs)
	}
	for _, line := range page {
		list = append(list, gap+line)
	}
	return list
}

func (m *model) drawList(l layout) []string {
	lines := make([]string, l.list)
	columns := m.columns.within(l.listWidth - 1)
	for i, r := range m.matches[m.top:min(m.top+l.list, len(m.matches))] {
		lines[i] = r.draw(columns, m.top+i == m.cursor)
	}
	if len(m.rows) == 0 {
		lines[0] = gap + display.Dim.On("Nothing is parked.")
	} else if len(m.matches) == 0 {
		lines[0] = gap + display.Dim.On("No session matches.")
	}
	return lines
}

func (m *model) drawTabs(l layout, first, shown int) string {
	var names [pageCount]string
	for p := range pageCount {
		names[p] = display.Dim.On(p.String())
	}
	names[m.page] = display.Bold.On("[" + m.page.String() + "]")
	tabs := strings.Join(names[:], " ") + " "
	var position string
	if total := len(m.pageLines()); shown < total && shown > 0 {
		position = fmt.Sprintf(" pgup pgdn %d-%d/%d ", first+1, first+shown, total)
	}
	room := l.pageWidth - ansi.StringWidthWc(tabs)
	if len(position) > room {
		position = ""
	}
	return tabs + display.Dim.On(strings.Repeat("─", max(0, room-len(position)))+position)
}

func (m *model) drawFooter() string {
	if m.confirming {
		const question, keys = "Drop “”?", "  y drop  n keep"
		title := ansi.TruncateWc(m.selected().title, max(1, m.width-ansi.StringWidthWc(question+keys)), "…")
		return display.Alarm.On("Drop “"+title+"”?") + keys
	}
	// The fullest help that fits.
	var line string
	for _, keys := range [][]string{
		{"enter resume", "ctrl-t window", "ctrl-f fresh", "ctrl-x drop", "ctrl-o view", "esc quit"},
		{"enter resume", "^t window", "^f fresh", "^x drop", "^o view"},
		{"⏎ resume", "^t tab", "^f fresh", "^x drop", "^o view"},
		{"^t tab", "^f fresh", "^x drop", "^o view"},
	} {
		for i, key := range keys {
			name, meaning, _ := strings.Cut(key, " ")
			keys[i] = name + " " + display.Dim.On(meaning)
		}
		if line = strings.Join(keys, gap); ansi.StringWidthWc(line) <= m.width {
			break
		}
	}
	return line
}
