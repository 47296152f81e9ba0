package scenario

import (
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// Without tmux_sockets reaper sees every session in the namespace, other tests'
// too, so this one does not run in parallel.
func TestRealSessionsAreFoundWhereverTheyAre(t *testing.T) {
	l := lab.New(t)
	l.Set("survey.tmux_sockets", []string{})
	l.Set("survey.cpu_quiet", "60s")
	l.Set("survey.every", "1s")
	l.Set("schedule.idle", "1s")
	l.Set("schedule.every", "1s")

	// Both are pane %1, each of its own server.
	usual := l.Claude(lab.Launch{})
	config := "CLAUDE_CONFIG_DIR=" + l.ConfigDir("work account")
	other := l.Claude(lab.Launch{In: l.ShellOnAnotherServer("other, odd.sock"), Env: []string{config}})
	outside := l.ClaudeOutsideTmux(l.Repo("outside"))

	bare := l.Command("reaper", "run")
	bare.Env = []string{"HOME=" + l.Home, "PATH=" + l.Bin}
	daemon := l.Start(bare)
	usual.WaitRecord("parked")
	other.WaitRecord("parked")
	daemon.Stop().WantCode(0)

	l.List().WantSkipped(outside, "not-in-tmux")
	if command := other.CommandLine(); !strings.Contains(command, "CLAUDE_CONFIG_DIR=") {
		t.Errorf("the command is %q", command)
	}
	for _, a := range []*lab.Agent{usual, other} {
		wantParkedPicture(t, a, labPrompt, typedResume)
		a.Resume()
	}
}
