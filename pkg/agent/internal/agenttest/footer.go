package agenttest

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/pkg/agent"
)

// CheckMadeUpFooterItems puts items that no table knows before, after and below
// the known text in a screen's footer. Each must be Unreadable, and be named.
func CheckMadeUpFooterItems(t *testing.T, a agent.Agent, s agent.Screen, known string) {
	t.Helper()
	lines := strings.Split(s.Text, "\n")
	y := len(lines) - 1
	for !strings.Contains(ansi.Strip(lines[y]), known) {
		y--
	}
	row := ansi.Strip(lines[y])
	for _, item := range []string{"2 widgets", "Dreaming", "◷ at 14:05", "1 wat…"} {
		for _, changed := range []string{
			strings.Replace(row, known, item+" · "+known, 1),
			strings.Replace(row, known, known+" · "+item, 1),
			strings.Replace(row, known, item, 1),
			row + "\n   " + item,
		} {
			s.Text = strings.Join(slices.Concat(lines[:y], []string{changed}, lines[y+1:]), "\n")
			if view := a.ReadScreen(s); !view.Skips.Has(agent.Unreadable) || len(view.Unknown) == 0 {
				t.Errorf("the footer %q gives %+v", changed, view)
			}
		}
	}
}
