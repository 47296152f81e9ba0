package picker

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/internal/plain"
)

// page is what is shown of the selected session.
type page int

const (
	previewPage page = iota
	cardPage
	screenPage
	pageCount
)

func (p page) String() string { return [...]string{"preview", "card", "last screen"}[p] }

func (p page) source(item Item) func() (string, error) {
	return [...]func() (string, error){item.Preview, item.Card, item.Screen}[p]
}

type textKey struct {
	row  *row
	page page
}

// text is the content of a page. It is zero while it loads.
type text struct {
	content string
	notice  string // shown in its place
	lines   []string
	width   int // that lines were made for
}

type loaded struct {
	key  textKey
	text text
}

// load returns the command that fetches the page on show, the first time it is.
func (m *model) load() tea.Cmd {
	key := textKey{m.selected(), m.page}
	if key.row == nil || m.texts[key] != nil || m.layout().page == 0 {
		return nil
	}
	m.texts[key] = &text{}
	return func() tea.Msg { return loaded{key, fetch(key)} }
}

func fetch(key textKey) text {
	var content string
	if source := key.page.source(key.row.item); source != nil {
		var err error
		if content, err = source(); err != nil {
			return text{notice: cell(err.Error())}
		}
	}
	content = strings.ReplaceAll(strings.Map(settleWidth, plain.Text(content)), "\t", "    ")
	if content = strings.TrimRight(content, " \n"); content == "" {
		return text{notice: "This session has no " + key.page.String() + "."}
	}
	return text{content: content}
}

// pageLines returns all of the page on show.
func (m *model) pageLines() []string {
	t, width := m.texts[textKey{m.selected(), m.page}], m.layout().pageWidth
	switch {
	case t == nil:
		return nil
	case t.width == width:
	case t.notice != "":
		t.lines = wrap(t.notice, "", "", display.Dim, width)
	case m.page == screenPage: // wrapping would scramble it
		t.lines = strings.Split(t.content, "\n")
	default:
		t.lines = markdown(t.content, width)
	}
	t.width = width
	return t.lines
}

// visibleLines returns the part of the page that fits, and the number of lines
// before it. A screen starts at its end, where the latest is.
func (m *model) visibleLines() (lines []string, first int) {
	lines = m.pageLines()
	hidden := max(0, len(lines)-m.layout().page)
	first = min(m.scroll, hidden)
	if m.page == screenPage {
		first = hidden - first
	}
	return lines[first : first+len(lines)-hidden], first
}

func (m *model) scrollBy(down int) {
	if m.page == screenPage {
		down = -down
	}
	m.scroll = max(0, min(m.scroll+down, len(m.pageLines())-m.layout().page))
}

// markdown draws the little of Markdown that cards use.
func markdown(content string, width int) []string {
	var lines []string
	for line := range strings.SplitSeq(content, "\n") {
		marker, rest, _ := strings.Cut(line, " ")
		switch marker {
		case "#":
			lines = append(lines, wrap(rest, "", "", display.Bold, width)...)
		case "##", "###":
			lines = append(lines, wrap(rest, "", "", display.Cyan, width)...)
		case "-", "*":
			lines = append(lines, wrap(rest, "• ", "  ", display.Normal, width)...)
		case ">":
			lines = append(lines, wrap(rest, "│ ", "│ ", display.Normal, width)...)
		default:
			lines = append(lines, wrap(line, "", "", display.Normal, width)...)
		}
	}
	return lines
}

// wrap folds a paragraph, with one prefix for its first line and another for the rest.
func wrap(paragraph, first, later string, s display.Style, width int) []string {
	lines := strings.Split(ansi.WrapWc(paragraph, max(2, width-ansi.StringWidthWc(first)), ""), "\n")
	for i, line := range lines {
		lines[i], first = display.Dim.On(first)+s.On(line), later
	}
	return lines
}
