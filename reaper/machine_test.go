package reaper

import (
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
)

func TestSocketOf(t *testing.T) {
	for name, test := range map[string]struct {
		shell, agent []string
		want         string
	}{
		"the server's own child is believed": {[]string{"TMUX=/true,1,0"}, []string{"TMUX=/changed,9,0"}, "/true"},
		"even if the agent has no $TMUX":     {[]string{"TMUX=/true,1,0"}, []string{"A=1"}, "/true"},
		"a hidden environment is made up":    {nil, []string{"TMUX=/true,1,0"}, "/true"},
		"a relative path is the server's":    {[]string{"TMUX=s,1,0"}, nil, "/started/here/s"},
		"nothing is guessed":                 {nil, nil, ""},
	} {
		m := &machine{details: map[int]proctree.Detail{}}
		var processes []proctree.Process
		for parent, detail := range []proctree.Detail{{Dir: "/started/here"}, {Env: test.shell}, {Env: test.agent}} {
			detail.PID, detail.Parent, detail.Name = parent+1, parent, []string{"tmux: server", "zsh", "claude"}[parent]
			m.details[detail.PID], processes = detail, append(processes, detail.Process)
		}
		m.table = proctree.NewTable(processes)
		if got := m.socketOf(3); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
