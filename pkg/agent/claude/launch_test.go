package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/reaper/reaper/internal/seeded"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

func TestManyFlagsComeBack(t *testing.T) {
	c := load(t, "many-flags")
	got := c.inspect()
	command := []string{
		"claude", "--model", "sonnet", "--effort", "high", "--permission-mode", "acceptEdits", "--add-dir", "../lib dir",
		"--mcp-config", "../../mcp.json", "--strict-mcp-config", "--append-system-prompt", "MARK_append two  words",
		"--disallowedTools", "Write", "--allowedTools", "Bash(git *)", "--settings", `{"env":{"A":"b c"}}`, "--verbose",
	}
	want := agent.Launch{Dir: c.input.Tree[0].Getenv("PWD"), Resume: slices.Concat(command, []string{"--resume", got.ID}), Fresh: append(command, "--")}
	want.Caveats = []string{asksAgain}
	if diff := cmp.Diff(want, got.Launch); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLaunchFromAWorktree(t *testing.T) {
	for args, want := range map[string]string{
		"-w name --add-dir . ../app --settings=x": "--add-dir APP APP --settings=APP/x",
		"--debug-file log --add-dir=~/plug":       "--debug-file APP/log --add-dir=~/plug",
		"--settings gone":                         "missing-file",
		"--mcp-config /dev/fd/0":                  "missing-file",
		"--novel=secret":                          "unknown-flag",
		"--rc secret":                             "unknown-flag",
		"attach secret":                           "background",
	} {
		c := load(t, "worktree")
		app := c.input.Tree[0].Getenv("PWD")
		p := &c.input.Tree[0]
		p.Argv = strings.Fields("claude --permission-mode=default " + args)
		seen := c.inspect()
		got := agenttest.Verdict(seen.Skips)
		if got == "park" {
			got = strings.ReplaceAll(strings.Join(seen.Launch.Resume[2:len(seen.Launch.Resume)-2], " "), app, "APP")
		} else if strings.Contains(seen.Skips[0].Detail, "secret") {
			t.Errorf("%s: %v gives a value away", args, seen.Skips)
		}
		if got != want || seen.Launch.Dir != p.Dir {
			t.Errorf("%s: got %s in %s, want %s", args, got, seen.Launch.Dir, want)
		}
	}
}

func mode(name string) string {
	return `{"type":"permission-mode","permissionMode":"` + name + `"}` + "\n"
}

func TestChangesInTheSessionAreNotOverridden(t *testing.T) {
	chosen := "<local-command-stdout>Set model to `Haiku 5.5`"
	for _, test := range []struct{ args, entries, want string }{
		{"--model opus[1m] --permission-mode manual", replied(0, "Hi") + mode("default"), "--model opus[1m] --permission-mode manual"},
		{"--model opus", said(0, chosen) + replied(0, "Hi"), ""},
		{"", said(0, "<command-name>/model</command-name><command-args>opus[1m]<") + said(0, chosen) + replied(0, "Hi"), "--model opus[1m]"},
		{"--model opus", replied(0, "Hi") + said(0, chosen), "--model haiku"},
		{"", replied(0, "Hi") + said(0, "<command-name>/model</command-name>\n<command-args>my-haiku</command-args>") + said(0, chosen), "--model my-haiku"},
		{"--model sonnet", replied(0, "Hi"), ""},
		{"--model opusplan", replied(0, "Hi"), "--model opusplan"},
		{"--model sonnet --permission-mode plan", replied(-day, "Hi") + said(-day, chosen) + mode("auto"), "--model sonnet --permission-mode plan"},
		{"--effort high", replied(0, "Hi") + said(0, "<local-command-stdout>Set effort level to max (this session only)"), "--effort max"},
		{"--effort high", replied(0, "Hi") + said(0, "<local-command-stdout>Effort level set to auto"), ""},
		{"", replied(0, "Hi") + said(0, "<local-command-stdout>Set model to Opus 5.6 for this session only with high effort"), "--effort high --model opus"},
		{"", replied(0, "Hi") + said(0, "<local-command-stdout>Added \x1b[1m/\x1b[22m as a working directory for this session"), "--add-dir /"},
		{"", replied(0, "Hi") + said(0, "<local-command-stdout>Added / as a working directory and saved to local settings"), ""},
		{"--verbose --model opus --verbose", replied(0, "Hi"), "--model opus --verbose"},
		{"--allow-dangerously-skip-permissions", replied(0, "Hi") + mode(bypassMode), "--permission-mode bypassPermissions --allow-dangerously-skip-permissions"},
		{"--permission-mode acceptEdits", replied(0, "Hi") + mode("plan"), ""},
		{"--permission-mode plan", replied(0, "Hi") + mode("default"), "--permission-mode default"},
		{"", replied(0, "Hi") + mode("auto") + mode("default"), "--permission-mode default"},
		{"", replied(0, "Hi") + mode("default"), "--permission-mode default"},
		{"--dangerously-skip-permissions", replied(0, "Hi") + mode(bypassMode), "--dangerously-skip-permissions"},
		{"--dangerously-skip-permissions", replied(0, "Hi") + mode("plan"), "--allow-dangerously-skip-permissions"},
	} {
		s := newSession(t, test.entries)
		s.input.Tree[0].Argv = strings.Fields("claude " + test.args)
		if got := s.look(0).Launch.Resume; !slices.Equal(got, strings.Fields("claude "+test.want+" --resume "+idleID)) {
			t.Errorf("%s: got %q, want %s", test.args, got, test.want)
		}
	}
}

func TestDefaultsDecideWhatMustBeNamed(t *testing.T) {
	high := strings.Replace(replied(0, "Hi"), "{", `{"effort":"high",`, 1)
	for _, test := range []struct{ settings, variable, entries, want string }{
		{`{"permissions":{"defaultMode":"default"}}`, "A=1", high + mode("default"), ""},
		{`{"permissions":{"defaultMode":"bypassPermissions"}}`, "A=1", high + mode("default"), "--permission-mode default"},
		{`{"permissions":{"defaultMode":"bypassPermissions"}}`, "A=1", high + mode(bypassMode), ""},
		{`{"effortLevel":"high"}`, "A=1", high, ""},
		{`{"effortLevel":"low"}`, "A=1", high, "--effort high"},
		{`{}`, "ANTHROPIC_MODEL=opus", high, ""},
		{`{}`, "ANTHROPIC_MODEL=haiku", high, "--model claude-opus-5"},
	} {
		s := newSession(t, test.entries)
		if err := os.WriteFile(filepath.Join(defaultHome(s.home), "settings.json"), []byte(test.settings), 0o600); err != nil {
			t.Fatal(err)
		}
		p := &s.input.Tree[0]
		p.Argv, p.Env = []string{"claude"}, append(p.Env, test.variable)
		if got := s.look(0).Launch.Resume; !slices.Equal(got, strings.Fields("claude "+test.want+" --resume "+idleID)) {
			t.Errorf("%s with %s: got %q, want %s", test.settings, test.variable, got, test.want)
		}
	}
}

func TestWhatCannotComeBackIsSaid(t *testing.T) {
	s := newSession(t, replied(0, "Hi")+
		said(0, "<local-command-stdout>Added /no/such as a working directory for this session")+
		said(0, "<command-name>/novel</command-name>")+said(0, "<local-command-stdout>Novel is on (this session only)"))
	seen := s.look(0)
	if want := []string{"The added folder /no/such is gone.", "What /novel set will not come back."}; !slices.Equal(seen.Launch.Caveats, want) || len(seen.Skips) > 0 {
		t.Errorf("got %q and %v", seen.Launch.Caveats, seen.Skips)
	}
}

func TestOnlyASessionThatBeganEmptyIsUnused(t *testing.T) {
	for capture, want := range map[string]bool{"fresh": true, "forked": false, "after-clear": false, "idle": false} {
		seen := load(t, capture).inspect()
		if seen.Unused != want || slices.Contains(seen.Launch.Resume, "--session-id") != want {
			t.Errorf("%s: unused is %v, and the way back %q", capture, seen.Unused, seen.Launch.Resume)
		}
	}
}

func TestProgramThatAnUpdateRemovedGivesWayToTheInstalledOne(t *testing.T) {
	s := newSession(t, replied(0, "Hi"))
	s.input.Tree[0].Argv = []string{"/gone/claude/versions/1.0"}
	if seen := s.look(0); len(seen.Skips) > 0 || seen.Launch.Resume[0] != "claude" {
		t.Errorf("got %q and %v", seen.Launch.Resume, seen.Skips)
	}
}

func TestReviseSeesTheModeWrittenAtExit(t *testing.T) {
	for last, want := range map[string]string{"acceptEdits": "--permission-mode acceptEdits", "plan": ""} {
		s := newSession(t, replied(0, "Hi")+mode("acceptEdits"))
		s.input.Tree[0].Argv = strings.Fields("claude --permission-mode acceptEdits")
		seen := s.look(0)
		s.add(mode(last) + exited(0))
		if got := (Agent{}).Revise(seen.Launch, seen.Conversation, seen.End).Resume; !slices.Equal(got, strings.Fields("claude "+want+" --resume "+idleID)) {
			t.Errorf("%s: got %q", last, got)
		}
	}
}

func TestRelaunch(t *testing.T) {
	s := newSession(t, filler(0, 0))
	t.Setenv("HOME", s.home)
	c := Locate(defaultHome(s.home), idleID)
	launch, skips := Relaunch(strings.Fields("claude -n old --verbose --resume other"), s.home, c)
	if c.Transcript != s.path || len(skips) > 0 || launch.Env != nil || strings.Join(launch.Resume, " ") != "claude --verbose --resume "+idleID {
		t.Errorf("got %+v, %+v and %v", c, launch, skips)
	}
	t.Setenv("HOME", t.TempDir())
	if launch, _ := Relaunch([]string{"claude"}, s.home, c); !slices.Equal(launch.Env, []string{"CLAUDE_CONFIG_DIR=" + c.Home}) {
		t.Errorf("for another home, got %q", launch.Env)
	}
	for _, test := range []struct {
		argv          []string
		dir, id, want string
	}{
		{[]string{"rm", "x"}, s.home, idleID, "unknown-flag"},
		{[]string{"claude", "", ""}, s.home, idleID, "unknown-flag"},
		{[]string{"claude"}, filepath.Join(s.home, "gone"), idleID, "missing-file"},
		{[]string{"claude"}, s.home, "absent", "no-conversation"},
		{[]string{"claude"}, s.home, "--print", "no-conversation"},
	} {
		if _, skips := Relaunch(test.argv, test.dir, Locate(c.Home, test.id)); agenttest.Verdict(skips) != test.want {
			t.Errorf("%+v: got %v", test, skips)
		}
	}
}

func TestAskUsesTheSessionsProgramAndHome(t *testing.T) {
	launch := agent.Launch{Env: []string{"CLAUDE_CONFIG_DIR=/x"}, Resume: strings.Fields("/opt/claude --verbose --resume id")}
	want := agent.Command{Env: launch.Env, Argv: []string{
		"/opt/claude", "-p", "--model", "haiku", "--safe-mode", "--strict-mcp-config", "--tools", "",
		"--no-session-persistence", "--system-prompt", "Be brief.",
	}}
	if diff := cmp.Diff(want, Agent{}.Ask(launch, "haiku", "Be brief.")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReplayKeepsExactlyTheReplayedFlags(t *testing.T) {
	type piece struct {
		words      []string
		kept, open bool
	}
	pieces := rapid.Custom(func(t *rapid.T) piece {
		word, anything := rapid.StringMatching(`[^-].*`).Draw(t, "word"), rapid.String().Draw(t, "anything")
		return rapid.SampledFrom([]piece{
			{[]string{"--verbose"}, true, false},
			{[]string{"--system-prompt", anything}, true, false},
			{[]string{"--tools=" + anything}, true, false},
			{[]string{"--allowed-tools", anything, word}, true, true},
			{[]string{"-d"}, true, true},
			{[]string{"--debug", word}, true, false},
			{[]string{"-c"}, false, false},
			{[]string{"-n", anything}, false, false},
			{[]string{"--resume", word}, false, false},
			{[]string{"-w"}, false, true},
			{[]string{"--file", word, word}, false, true},
		}).Draw(t, "piece")
	})
	c := agent.Conversation{ID: idleID, Transcript: "x"}
	rapid.Check(t, func(t *rapid.T) {
		argv, want := []string{"claude"}, []string{"claude"}
		for _, p := range rapid.SliceOf(pieces).Draw(t, "pieces") {
			argv = append(argv, p.words...)
			if p.kept {
				want = append(want, p.words...)
			}
			if !p.open && rapid.Bool().Draw(t, "prompt") {
				argv = append(argv, "a prompt")
			}
		}
		launch, skips := Relaunch(append(argv, "--", "-p last"), os.TempDir(), c)
		if len(skips) > 0 || !slices.Equal(launch.Resume, append(want, "--resume", idleID)) {
			t.Fatalf("%q gave %q and %v", argv, launch.Resume, skips)
		}
		if args := parseCommandLine(append(launch.Fresh, "--card")).args; !args[len(args)-1].Literal {
			t.Fatalf("%q would swallow a prompt", launch.Fresh)
		}
	})
}

func FuzzReplayingTwiceChangesNothing(f *testing.F) {
	f.Add("-cd\x00--tools\x00\x00a\x00--model=x\x00hello\x00--\x00-p")
	c := agent.Conversation{ID: idleID, Transcript: "x"}
	f.Fuzz(func(t *testing.T, args string) {
		once, skips := Relaunch(strings.Split("claude\x00"+args, "\x00"), os.TempDir(), c)
		if len(skips) > 0 {
			return
		}
		twice, skips := Relaunch(once.Resume, os.TempDir(), c)
		if len(skips) > 0 || !slices.Equal(once.Resume, twice.Resume) || parseCommandLine(once.Resume).namedID() != idleID {
			t.Errorf("%q became %q, with %v", once.Resume, twice.Resume, skips)
		}
	})
}

func TestLaunchThatIsNotWhollyKnown(t *testing.T) {
	for line, want := range map[string]string{"": "unknown-flag", "claude --settings here.json": "missing-file"} {
		if _, skips := (move{to: t.TempDir()}).launch(parseCommandLine(strings.Fields(line)), idleID); agenttest.Verdict(skips) != want {
			t.Errorf("%q, typed who knows where: got %v, want %s", line, skips, want)
		}
	}
}

func TestASettingsFileIsFoundFromWhereItWasNamed(t *testing.T) {
	s, typedIn := newSession(t, replied(0, "Hi")+mode(bypassMode)), t.TempDir()
	settings := filepath.Join(typedIn, "own.json")
	if err := os.WriteFile(settings, []byte(`{"permissions":{"defaultMode":"bypassPermissions"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	p := &s.input.Tree[0]
	p.Argv, p.Env = []string{"claude", "--settings", "own.json"}, append([]string{"PWD=" + typedIn}, p.Env...)
	if got := s.look(0).Launch.Resume; !slices.Equal(got, []string{"claude", "--settings", physical(settings), "--resume", idleID}) {
		t.Errorf("got %q", got)
	}
}
