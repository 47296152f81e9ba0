package opencode

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/footer"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

// directory matches the start of a session's footer, up to the first item. A path
// may hold single spaces, and in a narrow pane the items touch it and each other.
var directory = regexp.MustCompile(`^ *([/~].*?)(?: · |  +| ?(` + usage + ` *` + key + `(?: commands)?)$|$)`)

var firstWord = regexp.MustCompile(`^[^/ ]*/?`)

// readFooter reads the rows below the box. They have two columns, the session's
// directory and opencode's own items, and each wraps by itself.
func (b box) readFooter(rows []grid.Row, width int, view *agent.View) {
	var items, strays []string
	var column, pathWidth int
	for y, row := range rows {
		// A sidebar begins past the box's margin.
		if within, _ := row.Cut(b.right + margin); width > b.right+2*margin && within.TrimRight().Width() <= b.right {
			row = within
		}
		text := row.TrimRight().String()
		if y == 0 {
			m := directory.FindStringSubmatch(text)
			if m == nil { // the home screen, where tips and the version follow
				items = []string{text}
				break
			}
			column, pathWidth = ansi.StringWidth(m[0])-ansi.StringWidth(m[2]), ansi.StringWidth(m[1])
		}
		left, right := row.Cut(column)
		items = append(items, strings.TrimSpace(right.String()))
		// The directory wraps only where its next word would not fit.
		if rest := strings.TrimSpace(left.String()); y > 0 && rest != "" {
			if b.left+1+pathWidth+ansi.StringWidth(firstWord.FindString(rest))+inset < column {
				strays = append(strays, rest)
			}
			pathWidth = ansi.StringWidth(rest)
		}
	}
	own := strings.Join(items, " ")
	if !strings.Contains(own, "commands") { // the last item, so it vouches for the rest
		footer.ObjectToCut(view)
		return
	}
	footer.Object(view, append(footerItems.Read(own, &view.Skips), strays...)...)
}
