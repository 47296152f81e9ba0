package scenario

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/claude"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// refusedClaudeFlags are known, and cannot be replayed.
var refusedClaudeFlags = strings.Fields(`--print --bg --background --desktop --help --version --forward-subagent-text
	--include-hook-events --include-partial-messages --no-session-persistence --replay-user-messages --environment
	--input-format --output-format --json-schema --max-budget-usd --permission-prompts --cloud --remote-control`)

func TestRealTablesKnowClaude(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{State: lab.Fresh, Env: []string{allTools}})
	offered := a.Ask(mockapi.Summarise).Tools
	process, err := proctree.Lookup(a.PID)
	mustDo(t, err)
	session := proctree.Describe(process)

	var footer []agent.Unknown
	readFooter := func() {
		column, _ := a.Cursor()
		size := func(format string) int { n, _ := strconv.Atoi(a.Format(format)); return n }
		view := claude.Agent{}.ReadScreen(agent.Screen{
			Text: a.Tmux("capture-pane", "-p", "-e") + "\n", Width: size("#{pane_width}"), Height: size("#{pane_height}"),
			CursorX: column, CursorY: size("#{cursor_y}"),
		})
		footer = append(footer, view.Unknown...)
	}
	for _, prompt := range []string{mockapi.CheckHourly, mockapi.WakeLater, mockapi.StartServer, mockapi.WatchLog} {
		readFooter()
		a.Ask(prompt)
	}
	readFooter()
	a.Become(lab.BackgroundAgent)
	readFooter()
	for _, item := range slices.Compact(footer) {
		t.Errorf("the tables lack the footer item %q", item.Name)
	}

	// The calls are only written down: some of the tools would leave the session or ask a question.
	transcript, err := os.OpenFile(a.Transcript(), os.O_APPEND|os.O_WRONLY, 0)
	mustDo(t, err)
	defer transcript.Close()
	for _, tool := range append(offered, "Unheard") {
		_, err := fmt.Fprintf(transcript, `{"type":"assistant","timestamp":%q,"message":{"content":[{"type":"tool_use","name":%q}]}}`+"\n", time.Now().Format(time.RFC3339Nano), tool)
		mustDo(t, err)
	}
	inspect := func(p proctree.Detail) agent.Session {
		return claude.Agent{}.Inspect(agent.Input{Tree: []proctree.Detail{p}, Now: time.Now()})
	}
	doubts := inspect(session).Doubts
	if !slices.Contains(doubts, agent.Unknown{Kind: agent.UnknownTool, Name: "Unheard"}) {
		t.Error("a made-up tool was not found, so others may not be")
	}
	for _, doubt := range doubts {
		if doubt.Name != "Unheard" {
			t.Errorf("the tables lack the %s %q", doubt.Kind, doubt.Name)
		}
	}

	options, commands, _ := strings.Cut(l.Run("claude", "--help").WantCode(0).Stdout, "\nCommands:")
	flags := regexp.MustCompile(`(?m)^  (?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(options, -1)
	subcommands := regexp.MustCompile(`(?m)^  ([a-z][\w-]*)`).FindAllStringSubmatch(commands, -1)
	if len(flags) == 0 || len(subcommands) == 0 {
		t.Fatal("--help has a new form")
	}
	for _, flag := range flags {
		session.Argv = []string{"claude", flag[1], "value"}
		if inspect(session).Skips.Has(agent.UnknownFlag) && !slices.Contains(refusedClaudeFlags, flag[1]) {
			t.Errorf("the tables lack the flag %s", flag[1])
		}
	}
	for _, subcommand := range subcommands {
		// One that is not known passes for a prompt.
		session.Argv = []string{"claude", subcommand[1]}
		if (claude.Agent{}).Identify(session) != agent.Service && !inspect(session).Skips.Has(agent.UnknownFlag) {
			t.Errorf("the tables lack the subcommand %s", subcommand[1])
		}
	}
}
