package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/codex"
	"github.com/reaper/reaper/pkg/agent/opencode"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// These tests fail once for each thing that the installed agent has, and reaper's tables lack.

func TestRealTablesKnowCodex(t *testing.T) {
	o := newTour(t, "codex")
	o.Other = o.l.Other("codex", "--no-daemon")
	kind := codex.Agent{}

	// A model of Codex's own is offered other tools than the mock's is.
	var catalog struct{ Models []struct{ Slug string } }
	if err := json.Unmarshal([]byte(o.l.Run("codex", "debug", "models").Stdout), &catalog); err != nil {
		t.Fatal(err)
	}
	o.l.Run("codex", "exec", "--skip-git-repo-check", "--model", catalog.Models[0].Slug, "hello").WantCode(0)

	help := o.l.Run("codex", "--help").WantCode(0).Stdout
	o.knowsSubcommands(kind, matches(t, `(?m)^  ([a-z][\w-]+)  `, help), "agents", "resume", "fork")
	help += o.l.Run("codex", "resume", "--help").WantCode(0).Stdout
	o.knowsFlags(kind, help, "--remote", "--remote-auth-token-env", "--cloud", "--env")

	o.knowsFooter(kind, "for shortcuts")
	o.Keys("BTab")
	o.knowsFooter(kind, "Plan mode")

	// Calling each tool would start all manner of work, so the calls are only recorded.
	rollout, err := os.OpenFile(kind.Inspect(o.input()).Transcript, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer rollout.Close()
	for _, tool := range o.offeredTools() {
		dot := strings.LastIndex(tool, ".")
		if _, err := fmt.Fprintf(rollout, `{"timestamp":%q,"type":"response_item","payload":{"type":"function_call","namespace":%q,"name":%q}}`+"\n",
			time.Now().Format(time.RFC3339Nano), tool[:max(dot, 0)], tool[dot+1:]); err != nil {
			t.Fatal(err)
		}
	}
	o.knowsAllButTheMadeUpTool(kind.Inspect(o.input()))
}

func TestRealTablesKnowOpencode(t *testing.T) {
	o := newTour(t, "opencode")
	o.l.Reaper("plugin", "install", "opencode").WantCode(0)
	o.Other = o.l.Other("opencode")
	kind := opencode.Agent{}

	said := o.l.Run("opencode", "--help").WantCode(0)
	help := said.Stdout + said.Stderr
	o.knowsSubcommands(kind, matches(t, `(?m)^  opencode ([a-z][\w-]+) `, help), "attach")
	o.knowsFlags(kind, help, "--pure", "--mini", "--no-replay", "--replay-limit")
	o.knowsFooter(kind, "commands")

	// The tools are put in a copy of the plugin's report, as if each had been called.
	in := o.input()
	live := kind.Sources(in)[0].Path
	report, err := os.ReadFile(live)
	if err != nil {
		t.Fatal(err)
	}
	used := `"tools":["` + strings.Join(o.offeredTools(), `","`) + `"]`
	o.l.WriteFile(filepath.Join("copy/opencode/reaper/live", filepath.Base(live)), strings.Replace(string(report), `"tools":[]`, used, 1))
	in.Tree[0].Env = []string{"XDG_STATE_HOME=" + filepath.Join(o.l.Home, "copy")}
	o.knowsAllButTheMadeUpTool(kind.Inspect(in))
}

// matches returns what the pattern's group matches in a program's help, which must be something.
func matches(t *testing.T, pattern, help string) (found []string) {
	t.Helper()
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(help, -1) {
		found = append(found, m[1])
	}
	if len(found) == 0 {
		t.Fatalf("%s finds nothing in:\n%s", pattern, help)
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// input describes the session's processes, as if they had been given args.
func (o *tour) input(args ...string) agent.Input {
	o.t.Helper()
	in := agent.Input{Now: time.Now()}
	for _, pid := range append([]int{o.Agent.PID}, o.Agent.Children()...) {
		if p, err := proctree.Lookup(pid); err == nil {
			in.Tree = append(in.Tree, proctree.Describe(p))
		}
	}
	in.Tree[0].Argv = append(in.Tree[0].Argv, args...)
	return in
}

func (o *tour) knowsSubcommands(kind agent.Agent, all []string, interactive ...string) {
	o.t.Helper()
	for _, name := range all {
		if kind.Identify(o.input(name).Tree[0]) == agent.Interactive && !slices.Contains(interactive, name) {
			o.t.Errorf("%s has the subcommand %s", o.name, name)
		}
	}
}

func (o *tour) knowsFlags(kind agent.Agent, help string, refused ...string) {
	o.t.Helper()
	refused = append(refused, "--help", "--version")
	for _, name := range matches(o.t, `(?m)^ {2,6}(?:-\w, )?(--[\w-]+)`, help) {
		if kind.Inspect(o.input(name, "value")).Skips.Has(agent.UnknownFlag) && !slices.Contains(refused, name) {
			o.t.Errorf("%s has the flag %s", o.name, name)
		}
	}
}

// knowsFooter reads the footer once it shows text, and no turn is running.
func (o *tour) knowsFooter(kind agent.Agent, text string) {
	o.t.Helper()
	o.WaitFor(text)
	var view agent.View
	o.Until("an input box at rest", func() bool {
		s := agent.Screen{Text: o.Tmux("capture-pane", "-p", "-e"), CursorVisible: true}
		if _, err := fmt.Sscan(o.Format("#{cursor_x} #{cursor_y} #{pane_width}"), &s.CursorX, &s.CursorY, &s.Width); err != nil {
			o.t.Fatal(err)
		}
		view = kind.ReadScreen(s)
		return view.HasBox && !view.Skips.Has(agent.Busy)
	})
	for _, item := range view.Unknown {
		o.t.Errorf("%s has the footer item %q", o.name, item.Name)
	}
}

// madeUpTool shows that an unknown tool would be noticed.
const madeUpTool = "made_up"

// offeredTools returns every tool that the mock has been offered, and then madeUpTool.
func (o *tour) offeredTools() (tools []string) {
	o.t.Helper()
	for _, request := range o.l.API.Requests(mockapi.Turn) {
		tools = append(tools, request.Tools...)
	}
	if len(tools) == 0 {
		o.t.Fatal("the model was offered no tools")
	}
	return append(slices.Compact(slices.Sorted(slices.Values(tools))), madeUpTool)
}

func (o *tour) knowsAllButTheMadeUpTool(s agent.Session) {
	o.t.Helper()
	madeUp := agent.Unknown{Kind: agent.UnknownTool, Name: madeUpTool}
	if !slices.Contains(s.Doubts, madeUp) {
		o.t.Errorf("a made-up tool raised no doubt: %v", s.Skips)
	}
	for _, doubt := range s.Doubts {
		if doubt != madeUp {
			o.t.Errorf("%s has the %s %s", o.name, doubt.Kind, doubt.Name)
		}
	}
}
