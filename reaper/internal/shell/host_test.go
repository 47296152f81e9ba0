package shell

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

func process(pid, group int, argv ...string) proctree.Detail {
	return proctree.Detail{Process: proctree.Process{ID: proctree.ID{PID: pid}, Group: group, Name: argv[0]}, Argv: argv}
}

func TestHost(t *testing.T) {
	type parents = []proctree.Detail
	claude, bash := process(9, 9, "claude"), process(1, 1, "-bash")
	for _, c := range []struct {
		name         string
		parents      parents
		startCommand string
		want         string // the shell's pid, program and whether it is a login one, or part of the error
	}{
		{"login shell", parents{bash}, "", "1 bash true"},
		{"nested shell", parents{process(2, 2, "/bin/zsh", "-o", "vi"), bash}, "", "2 /bin/zsh false"},
		{"sh -c at a prompt", parents{process(8, 9, "sh", "-c", "cd x && claude"), bash}, "", "1 bash true"},
		{"sourced by fish", parents{process(1, 9, "fish")}, "", "1 fish false"},
		{"root process", nil, "claude", "0 /bin/dash false"},
		{"wrapper that became the agent", nil, `"zsh -lic 'claude -c'"`, "0 zsh true"},
		{"wrapper that reads no start-up file", parents{process(8, 9, "bash", "-c", "claude")}, "bash -c claude", "0 /bin/dash false"},
		{"more to run", parents{process(8, 9, "sh", "-c", "claude; make")}, "", "more to run"},
		{"more to run further up", parents{process(8, 7, "sh", "-c", "claude"), process(7, 7, "bash", "-c", "sh -c claude; make")}, "", "more to run"},
		{"script", parents{process(8, 9, "bash", "./work.sh"), bash}, "", "script"},
		{"subshell", parents{process(8, 9, "-bash"), bash}, "", "subshell"},
		{"another program", parents{process(8, 9, "sudo", "claude"), bash}, "", "not a shell"},
	} {
		shell, err := Host(claude, c.parents, tmuxctl.Pane{StartCommand: c.startCommand, DefaultShell: "/bin/dash"})
		if got := fmt.Sprint(shell.Process.PID, " ", shell.Program, " ", shell.Login); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %s, %v, want %s", c.name, got, err, c.want)
		}
	}
}

func TestEndsWith(t *testing.T) {
	for script, want := range map[string]bool{
		"claude": true, "cd claude && claude 'a; b'": true, "export A=1; exec /opt/claude": true, "A=1 env B=2 claude;": true,
		"claude; make": false, "claude && make": false, "claude || claude -c": false, "claude | tee log": false, "claude &": false,
		"trap make EXIT; claude": false, "while :; do claude; done": false, "$AGENT": false, "claude '": false, "": false,
	} {
		if got := endsWith(script, "claude"); got != want {
			t.Errorf("endsWith(%q) = %v", script, got)
		}
	}
}
