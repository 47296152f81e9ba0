package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// startedBy gives a new shell a line that starts an agent, and has one turn with that.
func startedBy(l *lab.Lab, window lab.Window, line string) *lab.Agent {
	pane := l.Open(window)
	pane.Run(line)
	return idleAgentIn(l, pane)
}

// wantParkedPicture fails unless the whole screen is the last screen between its
// rules, a blank row, the prompt, and a command. Prompt and command are patterns.
func wantParkedPicture(t *testing.T, a *lab.Agent, prompt, command string) {
	t.Helper()
	picture := regexp.MustCompile(`^── last screen before reaper parked.*\n(.*\n)+── parked .*Enter to resume ──\n\n` + prompt + command + `$`)
	a.Until("the picture "+picture.String(), func() bool { return picture.MatchString(a.Screen()) })
}

const (
	labPrompt = `dev@lab\$ `
	// A shell that wraps a line itself may break it anywhere.
	typedResume = `cd (?s:.*)[0-9a-f]`
	// resumeByID is what is typed when the command cannot stand at a prompt.
	resumeByID = `(?s:.*)reaper\s+resume\s+[0-9a-f\n-]+`
)

// promptStyles holds what sets up each style in each shell that has it, and how the prompt then looks.
var promptStyles = map[string]struct {
	setUp map[lab.Shell]string
	shown string
}{
	"plain": {map[lab.Shell]string{lab.Bash: "true", lab.Zsh: "true", lab.Fish: "true", lab.Dash: "true"}, labPrompt},
	"vi keys": {map[lab.Shell]string{
		lab.Bash: "set -o vi", lab.Zsh: "bindkey -v", lab.Fish: "set -g fish_key_bindings fish_vi_key_bindings; function fish_mode_prompt; end",
	}, labPrompt},
	"right-hand": {map[lab.Shell]string{
		lab.Zsh: "RPROMPT='[main] %*'", lab.Fish: "function fish_right_prompt; date +%T; end",
	}, labPrompt},
	"three rows": {map[lab.Shell]string{
		lab.Bash: `PS1='one\ntwo\n> '`, lab.Zsh: `PS1=$'one\ntwo\n> '`, lab.Dash: `PS1=$(printf 'one\ntwo\n> ')`,
		lab.Fish: `function fish_prompt; printf 'one\ntwo\n> '; end`,
	}, "one\ntwo\n> "},
	"cursor on its own row": {map[lab.Shell]string{
		lab.Bash: `PS1='here\n'`, lab.Zsh: `PS1=$'here\n'`, lab.Dash: `PS1=$(printf 'here\n.'); PS1=${PS1%.}`,
		lab.Fish: `function fish_prompt; printf 'here\n\n'; end`,
	}, "here\n"},
	"deaf to Ctrl-C": {map[lab.Shell]string{lab.Bash: "PROMPT_COMMAND=\"trap '' INT\""}, ` +`},
	"slow": {map[lab.Shell]string{
		lab.Bash: "PROMPT_COMMAND='sleep 1'", lab.Zsh: `setopt prompt_subst; PS1='$(sleep 1)dev@lab$ '`, lab.Dash: `PS1='$(sleep 1)dev@lab$ '`,
		lab.Fish: "function fish_prompt; sleep 1; echo -n 'dev@lab$ '; end",
	}, labPrompt},
}

// Each pane also gets half a command as its agent leaves, which must not be run.
func TestStandinEveryPromptGetsThePicture(t *testing.T) {
	l := newLab(t)
	prompts := map[*lab.Agent]string{}
	for _, style := range promptStyles {
		for shell, setUp := range style.setUp {
			prompts[startedBy(l, lab.Window{Shell: shell}, setUp+"; claude")] = style.shown
		}
	}
	stray := filepath.Join(l.Home, "stray")
	l.At("exited", func(step lab.Step) { step.Pane.Type("touch " + stray + " ") })

	l.ParkNow("--idle", "0").WantCode(0)
	for a, prompt := range prompts {
		wantParkedPicture(t, a, prompt, typedResume)
		a.Keys("Enter")
	}
	for a := range prompts {
		a.WantResumed()
	}
	if _, err := os.Stat(stray); err == nil {
		t.Error("what was typed ahead has been run")
	}
}

func TestStandinShellThatRewritesAPasteGetsTheID(t *testing.T) {
	l := newLab(t)
	const rewrite = `rewrite() { local text; zle .bracketed-paste text; LBUFFER+=${text//--resume/--new}; }; zle -N bracketed-paste rewrite`
	a := startedBy(l, lab.Window{Shell: lab.Zsh}, rewrite+"; claude")
	l.ParkNow("--idle", "0").WantCode(0)
	wantParkedPicture(t, a, labPrompt, resumeByID)
	a.Keys("Enter")
	a.WantResumed()
}

func argvAndDirOf(t *testing.T, a *lab.Agent) []string {
	t.Helper()
	process, err := proctree.Lookup(a.PID)
	if err != nil {
		t.Fatal(err)
	}
	detail := proctree.Describe(process)
	return append([]string{detail.Dir}, detail.Argv...)
}

func TestStandinArgvAndDirectoryComeBackExactly(t *testing.T) {
	const marks = `it's "a" \ \\ \' !! !$ #{pane_id} #(id) $(id) ` + "`id`" + ` %s * ~ {a,b} é 日本語 🙂;`
	cases := []struct {
		dir, value, locale, command string
	}{
		{dir: `it's "a" \ ! #{x} 日本`, value: marks, command: typedResume},
		{dir: "cafe\u0301", value: "e\u0301", command: resumeByID},
		{dir: "tab\there", value: "two\nlines\r\tand \x1b[31m\n", command: resumeByID},
		{dir: "long", value: strings.Repeat(marks, 400), command: resumeByID},
		{dir: "£ą", value: marks, locale: "C", command: resumeByID},
	}
	type started struct {
		command string
		as      []string
	}
	l := newLab(t)
	agents := map[*lab.Agent]started{}
	for i, c := range cases {
		window := lab.Window{Dir: l.Repo(c.dir), Env: []string{"LC_ALL=" + c.locale}}
		// The shell is elsewhere by the time it gets the command.
		script := l.WriteFile(fmt.Sprint("start", i), lab.Quote("claude", "--append-system-prompt", c.value)+"; cd /\n")
		for _, window.Shell = range lab.Shells {
			a := startedBy(l, window, ". "+script)
			agents[a] = started{c.command, argvAndDirOf(t, a)}
		}
	}

	l.ParkNow("--idle", "0").WantCode(0)
	for a, was := range agents {
		wantParkedPicture(t, a, labPrompt, was.command)
		a.Keys("Enter")
		a.WantResumed()
		if got, want := argvAndDirOf(t, a), slices.Concat(was.as, []string{"--resume", a.SessionID}); !slices.Equal(got, want) {
			t.Errorf("pane %s came back as %.200q, want %.200q", a.ID, got, want)
		}
	}
	// What came back by its id can be parked again.
	list := l.List("--idle", "0")
	for a := range agents {
		wantDue(t, list, a)
	}
}

func wantDue(t *testing.T, list lab.Report, a *lab.Agent) {
	t.Helper()
	if s := list.Of(a); s.Action != "park" {
		t.Errorf("pane %s is refused: %v", a.ID, s.Skip)
	}
}

const countAloud = "seq 7001 7100"

// wantCountInHistory fails unless the pane still has all that countAloud printed.
func wantCountInHistory(t *testing.T, a *lab.Agent) {
	t.Helper()
	history := a.History()
	for n := 7001; n <= 7100; n++ {
		if !strings.Contains(history, fmt.Sprintln(n)) {
			t.Fatalf("%d is gone from the scrollback:\n%s", n, history)
		}
	}
}

func TestSmallPaneKeepsItsScrollback(t *testing.T) {
	l := newLab(t)
	var agents []*lab.Agent
	for _, shell := range lab.Shells {
		pane := l.Shell(shell)
		pane.Resize(40, 8)
		pane.Run(countAloud + "; claude")
		agents = append(agents, idleAgentIn(l, pane))
	}

	l.ParkNow("--idle", "0").WantCode(0)
	for _, a := range agents {
		wantParkedPicture(t, a, labPrompt, typedResume)
		wantCountInHistory(t, a)
		a.Keys("Enter")
		a.WantResumed()
	}
}
