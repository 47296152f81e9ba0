package picker

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/pkg/card"
)

// row is an item as the list shows it.
type row struct {
	item                               Item
	age, repository, title, phase, git string
	bar                                string
	words                              string // what a query is matched against
}

func newRow(item Item, now time.Time) row {
	r := row{
		item:       item,
		age:        age(now.Sub(item.ParkedAt)),
		repository: cell(item.Repository),
		title:      cmp.Or(cell(item.Title), cell(item.ID)),
		bar:        item.Phase.Bar(),
	}
	if r.bar != "" {
		r.phase = string(item.Phase)
	}
	if item.PullRequest > 0 {
		r.git = fmt.Sprintf("PR #%d", item.PullRequest)
	} else if item.Uncommitted > 0 {
		r.git = fmt.Sprintf("%d uncommitted", item.Uncommitted)
	}
	r.words = strings.ToLower(strings.Join([]string{r.repository, r.title, r.phase, r.git}, " "))
	return r
}

func cell(text string) string { return strings.Map(settleWidth, card.Line(text)) }

// age is three cells wide at most.
func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "now"
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d < 14*day:
		return fmt.Sprintf("%dd", d/day)
	case d < 365*day:
		return fmt.Sprintf("%dw", d/(7*day))
	}
	return fmt.Sprintf("%dy", min(d/(365*day), 99))
}

// columns are widths, in cells. A column of width 0 is left out.
type columns struct{ repository, title, bar, phase, git int }

const (
	gap       = "  "
	ageWidth  = 3
	leadWidth = 2 + ageWidth // the marker, a space and the age
)

// widen makes room for r. Widths come from all rows, so that a search moves nothing.
func (c *columns) widen(r *row) {
	c.repository = max(c.repository, ansi.StringWidthWc(r.repository))
	c.title = max(c.title, ansi.StringWidthWc(r.title))
	c.bar = max(c.bar, ansi.StringWidthWc(r.bar))
	c.phase = max(c.phase, len(r.phase))
	c.git = max(c.git, len(r.git))
}

// within drops columns, the least telling first, until the title has room.
func (c columns) within(width int) columns {
	const enoughTitle = 24
	c.repository = min(c.repository, width/6)
	room := func() int {
		room := width - leadWidth - len(gap)
		for _, column := range []int{c.repository, c.bar, c.phase, c.git} {
			if column > 0 {
				room -= len(gap) + column
			}
		}
		return room
	}
	for _, column := range []*int{&c.phase, &c.git, &c.bar, &c.repository} {
		if room() < min(c.title, enoughTitle) {
			*column = 0
		}
	}
	c.title = min(c.title, room())
	return c
}

func (r *row) draw(c columns, selected bool) string {
	marker, title, git := " ", display.Normal, display.Yellow
	if selected {
		marker, title = display.Cyan.On("❯"), display.Bold
	}
	if r.item.PullRequest > 0 {
		git = display.Magenta
	}
	column := func(s display.Style, text string, width int) string {
		if width <= 0 {
			return ""
		}
		return gap + s.On(fit(text, width))
	}
	return marker + " " + display.Dim.On(fmt.Sprintf("%*s", ageWidth, r.age)) +
		column(display.Cyan, r.repository, c.repository) +
		column(title, r.title, c.title) +
		column(display.Green, r.bar, c.bar) +
		column(display.Normal, r.phase, c.phase) +
		column(git, r.git, c.git)
}
