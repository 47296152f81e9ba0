package shell

import (
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

func TestAssignsOnce(t *testing.T) {
	for text, want := range map[string]bool{
		"$ KEY=v1 claude":                            true,
		"$ env KEY='v1' OTHER=2 cc -c":               true,
		"$ export A=1; KEY=v1 claude":                true,
		"root@box:~# KEY=v1 claude":                  true,
		`$ KEY="$(pass show work)" claude`:           true,
		"alias work='KEY=v1 claude'":                 true,
		"work() {\n KEY=$W \\\n B=2 \\\n claude \n}": true,
		"function work\n set -lx KEY v1\n claude":    true,

		"export KEY=v1":                    false,
		"export A=1 KEY=v1 B=2 # claude":   false,
		"$ export KEY=v1 && claude":        false,
		"KEY=v1; export KEY; claude":       false,
		"KEY=v1 B=2":                       false,
		"set -gx KEY v1":                   false,
		"# KEY=v1 claude":                  false,
		"alias other='KEY=v10 claude'":     false,
		"$ MY_KEY=v1 claude":               false,
		"● Run KEY=$SECRET python main.py": false,
	} {
		if got := assignsOnce(text, "KEY", "v1", "claude"); got != want {
			t.Errorf("assignsOnce(%q) = %v", text, got)
		}
	}
}

// The server is not there, so any look at the pane fails.
func TestOneOffAsksTmuxOnlyAboutASuspect(t *testing.T) {
	host := proctree.Detail{Env: []string{"ANTHROPIC_KEY=1"}}
	for variable, asks := range map[string]bool{"ANTHROPIC_KEY=1": false, "OTHER=2": false, "ANTHROPIC_KEY=2": true} {
		pane := tmuxctl.Pane{Ref: tmuxctl.Ref{Server: tmuxctl.Server{Socket: t.TempDir() + "/none"}}}
		name, err := OneOff(t.Context(), []string{"ANTHROPIC_"}, proctree.Detail{Env: []string{variable}}, host, pane)
		if name != "" || (err != nil) != asks {
			t.Errorf("%s: got %q, %v", variable, name, err)
		}
	}
}
