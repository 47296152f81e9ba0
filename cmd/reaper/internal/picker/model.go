package picker

import (
	"strings"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// maxQuery is in characters.
const maxQuery = 100

type model struct {
	now     time.Time
	rows    []*row
	columns columns
	query   []rune
	matches []*row
	cursor  int // in matches
	top     int // the first match on screen

	// rest, until it has been called, gives the items that have no row yet. Keys
	// wait for it, since a search among some of them could choose the wrong one.
	rest    func() []Item
	waiting []tea.Msg

	page   page
	scroll int // lines away from the page's starting end
	texts  map[textKey]*text

	width, height int
	confirming    bool
	done          bool
	chosen        Item
	action        Action
}

func newModel(items []Item, now time.Time) *model {
	m := &model{now: now, texts: map[textKey]*text{}}
	m.add(items)
	return m
}

func (m *model) add(items []Item) {
	for _, item := range items {
		r := newRow(item, m.now)
		m.rows = append(m.rows, &r)
		m.columns.widen(&r)
	}
	m.setQuery("")
}

func (m *model) Init() tea.Cmd {
	if rest := m.rest; rest != nil {
		return func() tea.Msg { return rest() }
	}
	return nil
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.done {
		return m, nil // keys typed ahead must not change the choice
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case loaded:
		m.texts[msg.key] = &msg.text
	case []Item:
		m.add(msg)
		m.rest = nil
	case tea.PasteMsg, tea.KeyPressMsg:
		m.waiting = append(m.waiting, msg)
	}
	for ; len(m.waiting) > 0 && m.rest == nil && !m.done; m.waiting = m.waiting[1:] {
		m.input(m.waiting[0])
	}
	if m.done {
		return m, tea.Quit
	}
	m.top = max(0, min(m.top, m.cursor, len(m.matches)-m.layout().list), m.cursor-m.layout().list+1)
	return m, m.load()
}

func (m *model) input(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		m.confirming = false
		m.setQuery(string(m.query) + cell(msg.Content))
	case tea.KeyPressMsg:
		m.press(msg)
	}
}

func (m *model) press(key tea.KeyPressMsg) {
	name := key.String()
	if m.confirming && name != "ctrl+c" {
		m.confirming = false
		if strings.EqualFold(key.Text, "y") {
			m.choose(Drop)
		}
		return
	}
	switch name {
	case "esc", "ctrl+c", "ctrl+g":
		m.done = true
	case "enter":
		m.choose(Resume)
	case "ctrl+t":
		m.choose(Tab)
	case "ctrl+f":
		m.choose(Fresh)
	case "ctrl+x":
		m.confirming = m.selected() != nil
	case "ctrl+o":
		m.page, m.scroll = (m.page+1)%pageCount, 0
	case "up", "ctrl+p", "ctrl+k":
		m.moveTo(m.cursor - 1)
	case "down", "ctrl+n", "ctrl+j":
		m.moveTo(m.cursor + 1)
	case "home":
		m.moveTo(0)
	case "end":
		m.moveTo(len(m.matches))
	case "pgup":
		m.scrollBy(1 - m.layout().page)
	case "pgdown":
		m.scrollBy(m.layout().page - 1)
	case "shift+up":
		m.scrollBy(-1)
	case "shift+down":
		m.scrollBy(1)
	default:
		m.edit(key)
	}
}

func (m *model) edit(key tea.KeyPressMsg) {
	query := string(m.query)
	switch key.String() {
	case "backspace", "ctrl+h":
		m.setQuery(string(m.query[:max(0, len(m.query)-1)]))
	case "ctrl+w", "alt+backspace":
		m.setQuery(query[:strings.LastIndexByte(strings.TrimRight(query, " "), ' ')+1])
	case "ctrl+u":
		m.setQuery("")
	default:
		if key.Text != "" && !strings.ContainsFunc(key.Text, unicode.IsControl) {
			m.setQuery(query + key.Text)
		}
	}
}

func (m *model) setQuery(query string) {
	m.query = []rune(query)
	m.query = m.query[:min(len(m.query), maxQuery)]
	m.matches = search(m.rows, string(m.query))
	m.moveTo(0)
}

func (m *model) moveTo(cursor int) {
	m.cursor, m.scroll = max(0, min(cursor, len(m.matches)-1)), 0
}

// selected is nil when nothing matches.
func (m *model) selected() *row {
	if len(m.matches) == 0 {
		return nil
	}
	return m.matches[m.cursor]
}

func (m *model) choose(action Action) {
	if r := m.selected(); r != nil {
		m.chosen, m.action, m.done = r.item, action, true
	}
}
