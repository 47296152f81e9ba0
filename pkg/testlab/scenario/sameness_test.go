package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

var threeShells = []lab.Shell{lab.Bash, lab.Zsh, lab.Fish}

// way is one way in which people start an agent.
type way struct {
	name string
	// line is typed into shell. With no line, window is given to tmux's new-window.
	shell  lab.Shell
	line   string
	window []string
	// dropped are the last of its arguments, which resuming has no need of.
	dropped int
}

// everydayWays sets up the scripts that its ways need.
func everydayWays(l *lab.Lab) []way {
	l.Link("nice", "bash")
	claude := filepath.Join(l.Bin, "claude")
	l.Script("team", `export ANTHROPIC_BASE_URL="$ANTHROPIC_BASE_URL/" KUBECONFIG=~/kube PATH="$PATH:/opt/team"; umask 077; exec claude "$@"`)
	l.Script("last", "set -eu\ncommand -v claude >/dev/null\nexport TEAM_TOKEN=made-up\nclaude \"$@\"")
	l.Script("branches", `main() { if [ -n "$1" ]; then X=1 claude --model "$1"; else claude; fi; }; main "$@"; exit $?`)
	l.Script("shim", `export TOOL_VERSION=2; exec `+versionedClaude(l, "2")+` "$@"`)
	l.WriteFile("venv/activate", `export VIRTUAL_ENV=~/venv PATH=~/venv/bin:$PATH; unset XDG_CACHE_HOME`)
	l.WriteFile("prompt.txt", "Be brief.")
	statusLine := l.WriteFile("status.json", `{"statusLine":{"type":"command","command":"sleep 3; echo main","refreshInterval":1}}`)

	ways := []way{
		{name: "plain", line: "claude"},
		{name: "alias in bash", shell: lab.Bash, line: "alias claude='claude --model sonnet'\nclaude"},
		{name: "alias in zsh", shell: lab.Zsh, line: "alias claude='claude --effort low'\nclaude --verbose"},
		{name: "alias in fish", shell: lab.Fish, line: "alias claude='claude --permission-mode plan'\nclaude"},
		{name: "alias for the gate", line: "alias claude='reaper gate -- claude'\nclaude"},
		{name: "function in bash", shell: lab.Bash, line: `claude() { ANTHROPIC_MODEL=haiku command claude "$@"; }; claude`},
		{name: "function in zsh", shell: lab.Zsh, line: `work() ( export ANTHROPIC_MODEL=sonnet; claude "$@" ); work`},
		{name: "function in fish", shell: lab.Fish, line: "function work; set -lx ANTHROPIC_MODEL haiku; claude $argv; end; work"},
		{name: "variable for one command", shell: lab.Zsh, line: `ANTHROPIC_CUSTOM_HEADERS='X-Team: a b' ODD=$'\xff\n' claude`},
		{name: "env and nice", shell: lab.Fish, line: "nice -n 7 env -u DISABLE_NOTHING X=1 claude"},
		{name: "virtual environment", line: ". ~/venv/activate; claude; PATH=" + l.Bin},
		{name: "script that becomes it", shell: lab.Fish, line: "team --model opus"},
		{name: "script that ends with it", shell: lab.Zsh, line: "last --effort high"},
		{name: "script with branches", shell: lab.Dash, line: "branches sonnet"},
		{name: "version manager's shim", line: "shim"},
		{name: "whole path, from another folder", line: "(cd " + l.Repo("other") + " && " + claude + ")"},
		{name: "window's command", window: []string{"claude --model haiku"}},
		{name: "window's command, then a shell", window: []string{"claude; exec zsh"}},
		{name: "window's variable", window: []string{"-e", "ANTHROPIC_MODEL=sonnet", "claude"}},
		{name: "window's login shell", window: []string{"zsh -lic claude"}},
		{name: "tools and mode", line: "claude --permission-mode acceptEdits --disallowedTools Write --allowedTools 'Bash(git *)'"},
		{name: "system prompt", shell: lab.Zsh, line: "claude --append-system-prompt-file ~/prompt.txt --fallback-model haiku"},
		{name: "name", line: "claude --model opus --name billing", dropped: 2},
		{name: "inline settings", shell: lab.Fish, line: `claude --settings '{"env":{"TEAM_TOKEN":"made-up"}}'`},
		{name: "status line", line: "claude --settings " + statusLine},
		{name: "MCP server", line: lab.Quote(append([]string{"claude"}, l.MCP()...)...)},
		{name: "bypass mode", line: "IS_SANDBOX=1 claude --dangerously-skip-permissions"},
	}
	l.Link("npx", "npm", "direnv")
	project := l.Repo("node")
	l.WriteFile(filepath.Join(project, "package.json"), "{}")
	l.Run("sh", "-c", `mkdir -p "$0" && ln -s "$1" "$0"`, project+"/node_modules/.bin", claude).WantCode(0)
	l.WriteFile(filepath.Join(project, ".envrc"), "export AWS_PROFILE=staging ANTHROPIC_MODEL=haiku")
	l.Run("direnv", "allow", project).WantCode(0)
	return append(ways,
		way{name: "npx", line: "cd " + project + " && npx --offline claude --model sonnet"},
		way{name: "direnv exec", shell: lab.Zsh, line: "direnv exec " + project + " claude"},
	)
}

// versionedClaude installs the agent once more, as a version manager would.
func versionedClaude(l *lab.Lab, version string) string {
	dir := filepath.Join(l.Home, "versions", version)
	l.Run("sh", "-c", `mkdir -p "$0" && ln -s "$1" "$0"`, dir, filepath.Join(l.Bin, "claude")).WantCode(0)
	return filepath.Join(dir, "claude")
}

func (w way) start(l *lab.Lab) *lab.Pane {
	if w.line == "" {
		return l.Pane(l.Tmux(append([]string{"new-window", "-dP", "-F", "#{pane_id}", "-c", l.Dir}, w.window...)...))
	}
	pane := l.Shell(w.shell)
	// An alias applies only from the next line on.
	first, second, twoLines := strings.Cut(w.line, "\n")
	if pane.Run(first); twoLines {
		pane.WaitFor("alias")
		pane.WaitPrompt()
		pane.Run(second)
	}
	return pane
}

// startAll starts agents side by side, and has one turn with each.
func startAll(l *lab.Lab, ways ...way) (agents []*lab.Agent) {
	var panes []*lab.Pane
	for _, w := range ways {
		panes = append(panes, w.start(l))
	}
	for _, pane := range panes {
		agents = append(agents, idleAgentIn(l, pane))
	}
	return agents
}

// inEachShell is the same line in bash, zsh and fish.
func inEachShell(line string) (ways []way) {
	for _, shell := range threeShells {
		ways = append(ways, way{shell: shell, line: line})
	}
	return ways
}

// portrait is all of a session that a park must not change.
type portrait struct {
	lab.Inherited
	Mode                  string
	Model, Effort, System string
	Tools                 []string
}

var modeFooter = regexp.MustCompile(`[⏵⏸] .*? on\b`)

func portray(a *lab.Agent, sent mockapi.Request) portrait {
	return portrait{a.Inherited(), modeFooter.FindString(a.Screen()), sent.Model, sent.Effort, sent.System, sent.Tools}
}

func lastRequest(a *lab.Agent) mockapi.Request {
	requests := a.Requests()
	return requests[len(requests)-1]
}

func TestRealEverydayWaysComeBackTheSame(t *testing.T) {
	l := newLab(t)
	// So many real agents at once would not fit in memory.
	for ways := range slices.Chunk(everydayWays(l), 10) {
		agents := startAll(l, ways...)
		var before []portrait
		for i, a := range agents {
			was := portray(a, lastRequest(a))
			was.Args = append(was.Args[:len(was.Args)-ways[i].dropped], "--resume", a.SessionID)
			before = append(before, was)
		}
		for round := range 2 {
			parkAll(l, agents...)
			for _, a := range agents {
				a.Keys("Enter")
			}
			for i, a := range agents {
				if diff := cmp.Diff(before[i], portray(a, a.WantResumed())); diff != "" {
					t.Errorf("%s, resume %d (-before +after):\n%s", ways[i].name, round+1, diff)
				}
			}
		}
		for _, a := range agents {
			a.Kill()
		}
	}
}

func wantEnv(t *testing.T, a *lab.Agent, entries ...string) {
	t.Helper()
	for _, entry := range entries {
		if !slices.Contains(a.Inherited().Env, entry) {
			t.Errorf("the agent in pane %s lacks %s", a.ID, entry)
		}
	}
}

// follow points a at the pane that reaper has opened for its session.
func follow(l *lab.Lab, a *lab.Agent) { a.Pane = l.Pane(l.Status().Of(a).Pane) }

func TestEveryWayBackHasTheSameEnvironment(t *testing.T) {
	l := newLab(t)
	agents := startAll(l, inEachShell("export AWS_PROFILE=work TEAM_TOKEN=made-up; claude")...)
	parkAll(l, agents...)
	for _, a := range agents {
		a.Kill()
		l.Reaper("send", a.SessionID, "for "+a.SessionID).WantCode(0)
		follow(l, a)
		a.WantResumed()
		wantEnv(t, a, "AWS_PROFILE=work", "TEAM_TOKEN=made-up", "TMUX_PANE="+a.ID)
	}

	parkAll(l, agents...)
	kept, anew := agents[0], agents[1]
	for a, flags := range map[*lab.Agent]string{kept: "", anew: " --new-env"} {
		a.Pane = l.Shell(lab.Bash)
		a.Run("AWS_PROFILE=home reaper resume " + a.SessionID + flags)
		a.WantResumed()
	}
	wantEnv(t, kept, "AWS_PROFILE=work")
	wantEnv(t, anew, "AWS_PROFILE=home")
}

func TestReplyAfterTheTypedLineIsDelivered(t *testing.T) {
	l := newLab(t)
	ways := append(inEachShell("claude"), way{line: `claude --settings '{"env":{"A":"b"}}'`})
	agents := startAll(l, ways...)
	parkAll(l, agents...)
	for _, a := range agents {
		a.Type("yes, merge it\n")
	}
	for _, a := range agents {
		a.Until("the reply to reach the model", func() bool { return lastRequest(a).Prompt() == "yes, merge it" })
		a.WantResumed()
	}

	// fish now suggests that reply after the line.
	parkAll(l, agents[2])
	if line := agents[2].WaitParked(); !strings.Contains(line, "reaper exec") {
		t.Errorf("the line is %q", line)
	}
	l.Reaper("wake", agents[2].ID).WantCode(0)
	if sent := agents[2].WantResumed(); sent.Count("yes, merge it") != 1 {
		t.Errorf("the reply was sent %d times", sent.Count("yes, merge it"))
	}
}

func TestTwoResumesStartOneAgent(t *testing.T) {
	l := newLab(t)
	agents := startAll(l, inEachShell("claude")...)
	parkAll(l, agents...)
	for i, a := range agents {
		rival := l.Shell(lab.Bash)
		typeLine := []string{"reaper resume " + a.SessionID, a.CommandLine()}[i%2]
		rival.Paste(strings.ReplaceAll(typeLine, "\n", ""))
		l.Tmux("send-keys", "-t", a.ID, "Enter", ";", "send-keys", "-t", rival.ID, "Enter")
		refused := func(p *lab.Pane) bool { return strings.Contains(p.History(), "already running") }
		l.Until("one of the two to be refused", func() bool { return refused(a.Pane) || refused(rival) })
		if refused(a.Pane) {
			a.Pane = rival
		}
		a.WantResumed()
	}
	if live := l.List().Sessions; len(live) != len(agents) {
		t.Errorf("%d agents are running: %v", len(live), live)
	}
}

func TestAgentUpdatedWhileParkedResumes(t *testing.T) {
	l := newLab(t)
	old := versionedClaude(l, "1")
	l.Script("shim", `exec `+old+` "$@"`)
	agents := startAll(l, inEachShell("shim --model haiku")...)
	parkAll(l, agents[1:]...)
	if err := os.RemoveAll(filepath.Dir(old)); err != nil {
		t.Fatal(err)
	}
	parkAll(l, agents[0]) // it was running during the update
	for _, a := range agents {
		if sent := a.Resume(); !strings.Contains(sent.Model, "haiku") {
			t.Errorf("resumed with %s", sent.Model)
		}
	}
}

func TestWrapperThatCleansUpRunsAgainOnceItIsNamed(t *testing.T) {
	l := newLab(t)
	l.Script("tidy", `file=$(mktemp); echo '{}' >$file; echo up >>~/runs; claude --settings $file "$@"; rm $file`)
	agents := startAll(l, inEachShell("tidy --model haiku")...)
	for _, a := range agents {
		if why := fmt.Sprint(l.List("--idle", "0").WantSkipped(a, "unknown-flag").Skip); !strings.Contains(why, "@reaper-launcher") {
			t.Errorf("no remedy in %q", why)
		}
	}
	agents[0].Tmux("set-option", "-p", "@reaper-launcher", "tidy")
	parkAll(l, agents[0])
	l.Set("agents.claude.launcher", "tidy")
	parkAll(l, agents[1:]...)
	for _, a := range agents {
		a.Resume()
		if args := a.Inherited().Args; len(args) != 6 || args[3] != "haiku" {
			t.Errorf("resumed with %q", args)
		}
	}
	if runs, _ := os.ReadFile(filepath.Join(l.Home, "runs")); string(runs) != strings.Repeat("up\n", 6) {
		t.Errorf("the wrapper wrote %q", runs)
	}
}

func TestRealSandboxedSessionComesBackInsideOrStays(t *testing.T) {
	l := newLab(t)
	l.Link("unshare", "prlimit", "taskset")
	agents := startAll(l, way{line: "unshare --mount claude"}, way{line: "prlimit --cpu=5000 taskset 1 claude"})
	boxed, limited := agents[0], agents[1]
	l.List("--idle", "0").WantSkipped(boxed, "unknown-flag")

	boxed.Tmux("set-option", "-p", "@reaper-launcher", "unshare --mount")
	parkAll(l, agents...)
	boxed.Resume()
	ours, _ := os.Readlink("/proc/self/ns/mnt")
	if its, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", boxed.PID)); err != nil || its == ours {
		t.Errorf("it came back in %s: %v", its, err)
	}
	limited.Resume()
	facts := l.Run("cat", fmt.Sprintf("/proc/%d/limits", limited.PID), fmt.Sprintf("/proc/%d/status", limited.PID)).Stdout
	if !regexp.MustCompile(`(?s)Max cpu time +5000 .*Cpus_allowed_list:\s0\n`).MatchString(facts) {
		t.Errorf("it came back with:\n%s", facts)
	}
}

func TestStandinTypedLineFindsReaperAndItsState(t *testing.T) {
	l := newLab(t)
	bin := filepath.Dir(versionedClaude(l, "1"))
	agents := startAll(l, inEachShell("export XDG_STATE_HOME=/nowhere XDG_CONFIG_HOME=/nowhere PATH="+bin+"; TEAM=a claude")...)
	parkAll(l, agents...)
	for _, a := range agents {
		a.Resume()
		wantEnv(t, a, "TEAM=a")
	}
}

func TestStandinExecNeverStandsInTheWay(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Env: []string{"TEAM=a"}})
	l.Claude(lab.Launch{State: lab.Draft, Env: []string{"STANDIN_HOLD_MIB=4"}})
	resume := func(warning string, breakIt func()) {
		t.Helper()
		breakIt()
		a.Resume()
		if !strings.Contains(a.History(), warning) {
			t.Errorf("no warning of %q:\n%s", warning, a.History())
		}
	}

	parkAll(l, a)
	resume("memory", func() { l.Set("pressure.budget", "2MiB"); l.Set("pressure.refuse_below", "1MiB") })
	l.Set("pressure.budget", "off")
	parkAll(l, a)
	resume("config.toml", func() { l.WriteFile(".config/reaper/config.toml", "budget=6GB") })
	wantEnv(t, a, "TEAM=a")
	l.Set("pressure.budget", "off")
	parkAll(l, a)
	resume("cannot be read", func() {
		l.WaitReapers()
		if err := os.RemoveAll(l.StateDir); err != nil {
			t.Fatal(err)
		}
		l.WriteFile(l.StateDir, "not a folder")
	})
}

// The released version typed the agent's own command, and recorded no environment.
func TestStandinEarlierRecordsAndLinesStillResume(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{Flags: []string{"--effort", "low"}})
	parkAll(l, a)
	path := filepath.Join(l.StateDir, "sessions", a.SessionID, "record.json")
	record, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	old := regexp.MustCompile(`,"environment":"\w+"|reaper exec | (",)`).ReplaceAllString(strings.ReplaceAll(string(record), `\u0026`, "&"), "$1")
	l.WriteFile(path, old)
	line := strings.Replace(a.CommandLine(), "reaper exec ", "", 1)
	a.Keys("C-u")
	a.Paste(line)
	a.Until("the old line", func() bool { return a.CommandLine() == line })

	if shown := l.Status().Of(a).Resume; shown != line {
		t.Errorf("status shows %q, want %q", shown, line)
	}
	l.Reaper("wake", a.SessionID).WantCode(0)
	if sent := a.WantResumed(); sent.Effort != "low" {
		t.Errorf("resumed with the effort %q", sent.Effort)
	}
}

func TestSessionsThatWouldWaitForEverWaitForTheSchedule(t *testing.T) {
	l := newLab(t)
	l.Set("survey.cpu_quiet", "2s")
	reading, unused := l.Claude(lab.Launch{}), l.Claude(lab.Launch{State: lab.Fresh, Flags: []string{"--model", "haiku"}})
	const spin = `i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; sleep 2`
	heavy := l.Claude(lab.Launch{Flags: []string{"--settings", l.WriteFile("status.json",
		`{"statusLine":{"type":"command","refreshInterval":1,"command":"`+spin+`"}}`)}})
	reading.Tmux("copy-mode")
	early := l.List("--idle", "0")
	early.WantSkipped(reading, "copy-mode")
	early.WantSkipped(unused, "no-conversation")

	l.Set("schedule.idle", "1s")
	for _, a := range []*lab.Agent{reading, unused, heavy} {
		waitUntilDue(l, a)
		a.Until("a park", func() bool { return l.ParkNow("--no-close", "--only", a.ID).Of(a).Result == "parked" })
	}
	reading.Resume()
	heavy.Resume()
	if sent := unused.Resume(); !strings.Contains(sent.Model, "haiku") {
		t.Errorf("the unused session came back with %s", sent.Model)
	}
}
