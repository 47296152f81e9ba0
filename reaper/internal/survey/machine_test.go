package survey

import (
	"path/filepath"
	"testing"

	"go.uber.org/zap"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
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
		m := &Machine{details: map[int]proctree.Detail{}}
		var processes []proctree.Process
		for parent, detail := range []proctree.Detail{{Dir: "/started/here"}, {Env: test.shell}, {Env: test.agent}} {
			detail.PID, detail.Parent, detail.Name = parent+1, parent, []string{"tmux: server", "zsh", "claude"}[parent]
			m.details[detail.PID], processes = detail, append(processes, detail.Process)
		}
		m.Table = proctree.NewTable(processes)
		if got := m.socketOf(3); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestNoPaneIsAlwaysAReason(t *testing.T) {
	server := proctree.Process{ID: proctree.ID{PID: 1}, Name: "tmux: server"}
	root := proctree.Process{ID: proctree.ID{PID: 2}, Parent: 1}
	for _, test := range []struct {
		env  string
		err  error
		want agent.Code
	}{
		{"A=1", nil, agent.NotInTmux},
		{"TMUX=/s,1,0", nil, agent.NotInTmux},
		{"TMUX=/s,1,0", tmuxctl.ErrNoServer, agent.NotInTmux},
		{"TMUX=/s,1,0", world.ErrTimeout, agent.Unreadable},
	} {
		m := &Machine{
			Table:   proctree.NewTable([]proctree.Process{server, root}),
			details: map[int]proctree.Detail{1: {}, 2: {Env: []string{test.env}}},
			Servers: map[string]Listing{"/s": {Err: test.err}},
		}
		if skips := m.whyNoPane(root); !skips.Has(test.want) {
			t.Errorf("%+v: got %v", test, skips)
		}
	}
}

func TestScreenThatCannotBeHadIsAReason(t *testing.T) {
	gone := tmuxctl.Ref{Server: tmuxctl.Server{Socket: filepath.Join(t.TempDir(), "none")}, ID: "%1"}
	s := &model.Live{Pane: &tmuxctl.Pane{Ref: gone}}
	v := &Survey{Sessions: []*model.Live{s}}
	if v.readScreens(t.Context(), world.Real(model.Settings{}, nil, shelf.Shelf{}, zap.NewNop())); !s.Skips.Has(agent.Unreadable) || v.Problem() == nil {
		t.Errorf("got %v and the problem %v", s.Skips, v.Problem())
	}
}
