package scenario

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// callBash is the script by which the model runs a command.
func callBash(command string) string {
	quoted, _ := json.Marshal(command) // a string cannot fail
	return mockapi.Tool("Bash", `{"command":`+string(quoted)+`}`)
}

// skillCommand returns the shell block of a skill, as the model was sent it.
func skillCommand(t *testing.T, sent mockapi.Request) string {
	t.Helper()
	for _, message := range slices.Backward(sent.Messages) {
		if _, rest, found := strings.Cut(strings.Join(message.Texts, "\n"), "```sh\n"); found {
			command, _, _ := strings.Cut(rest, "\n```")
			return command
		}
	}
	t.Fatalf("no skill reached the model: %+v", sent.Messages)
	return ""
}

func TestRealPluginInstallsAndItsSkillsWork(t *testing.T) {
	l := newShelfLab(t)
	plugin, err := filepath.Abs("../../../contrib/claude-code")
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"validate", "--strict", plugin},
		{"validate", "--strict", filepath.Join(plugin, ".claude-plugin/plugin.json")},
		{"marketplace", "add", plugin},
		{"install", "reaper@reaper"},
	} {
		l.Run("claude", append([]string{"plugin"}, args...)...).WantCode(0)
	}
	// The mock cannot follow a skill, so the test has it send the skill's own command
	// in the next turn, under the skill's own permission rule.
	skill, err := os.ReadFile(filepath.Join(plugin, "skills/park/SKILL.md"))
	if err != nil {
		t.Fatal(err)
	}
	rule := regexp.MustCompile(`allowed-tools: (.*)`).FindSubmatch(skill)[1]
	a := l.Claude(lab.Launch{Flags: []string{"--allowedTools", string(rule)}})
	invoke := func(line string) string {
		l.newCalls()
		a.Submit(line)
		var turns []mockapi.Request
		a.Until("the skill to reach the model", func() bool { turns, _ = l.newCalls(); return len(turns) > 0 })
		a.Until("the reply", func() bool {
			_, after, _ := strings.Cut(a.History(), strings.Fields(line)[1])
			return strings.Contains(after, "Noted.") && a.Registry().Status == "idle"
		})
		return skillCommand(t, turns[0])
	}

	keep, _, _ := strings.Cut(invoke("/reaper:manage keep-me"), "\n")
	l.Run("env", "TMUX="+l.Socket+",0,0", "TMUX_PANE="+a.ID, "sh", "-c", keep).WantCode(0)
	l.List().WantSkipped(a, "kept")

	command := invoke("/park --no-close")
	a.Submit(callBash(strings.Replace(command, "one of research, design, build, review, wrap-up", "review", 1)))
	a.WaitParked()
	l.WaitReapers()
	l.wantCalls("the skill's command", 1, 0)
	c := l.show(a.SessionID).Card
	if c.Preview.Phase != "review" || c.Preview.Title == "" || c.Preview.Status == "" || len(c.Preview.Next) != 1 {
		t.Errorf("the card is %+v", c)
	}
	a.Resume()
	l.wantCalls("resuming and asking once", 1, 0)
}

func TestShelveFromASessionsOwnToolCall(t *testing.T) {
	l := newShelfLab(t)
	tree := l.Worktree("webhooks")
	l.installModules(tree)
	a := l.Claude(lab.Launch{Dir: tree, Flags: []string{"--settings", `{"permissions":{"allow":["Bash(reaper *)"]}}`}})
	client := a.Attach()
	l.newCalls()
	// reaper waits for gh, which lets the test see where the reaper at work stands.
	l.Script("gh", `echo $PPID >"$HOME/pid" && mv "$HOME/pid" "$HOME/worker"; until test -e "$HOME/seen"; do sleep 0.1; done`)

	a.Submit(callBash("reaper park"))
	l.Until("reaper to call gh", func() bool { return l.exists(l.Home, "worker") })
	if slices.Contains(a.Children(), lab.Decode[int](l.Run("cat", "worker"))) {
		t.Error("it descends from the agent, which would kill it on its way out")
	}
	l.WriteFile("seen", "")
	l.waitState(a.SessionID, "closed")
	client.WaitFor("of disk")
	l.WaitReapers()
	l.wantCalls("the tool call", 1, 1)
	l.wantHeld(tree, true)
	l.wantText("the list", l.Reaper("parked").WantCode(0).Stdout, a.SessionID[:8])
}
