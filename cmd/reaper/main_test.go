package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"reaper": main, "parked": main})
}

// TestScripts runs the commands where there is no session: the scripts' settings
// keep reaper to a socket at which no server runs.
func TestScripts(t *testing.T) {
	samples, err := filepath.Abs("../../testdata/state")
	if err != nil {
		t.Fatal(err)
	}
	root, err := os.MkdirTemp("/tmp", "scripts") //nolint:usetesting // on macOS, $TMPDIR is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	testscript.Run(t, testscript.Params{
		Dir: "testdata", WorkdirRoot: root,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("SAMPLES", samples)
			dir := filepath.Join(env.WorkDir, ".config", "reaper")
			settings := "[pressure]\nsource = 'off'\n[survey]\ntmux_sockets = ['" + env.WorkDir + "/tmux']\n[metrics]\nlisten = 'off'\n"
			return errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "config.toml"), []byte(settings), 0o600))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a program, and wants the exit code that comes before it.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, failed := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); failed {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func TestHelpFitsEightyColumns(t *testing.T) {
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		command.InitDefaultHelpFlag()
		for line := range strings.SplitSeq(command.Long+"\n"+command.UsageString(), "\n") {
			if ansi.StringWidth(line) > 80 {
				t.Errorf("%s: %q is too wide", command.CommandPath(), line)
			}
		}
		for _, child := range command.Commands() {
			check(child)
		}
	}
	check(new(app).rootCommand())
}

// TestImports keeps the layers apart, and keeps out what acts as it is imported.
func TestImports(t *testing.T) {
	const module = "github.com/reaper/reaper/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "/")) {
		name, deps, _ := strings.Cut(line, " ")
		var banned []string
		switch {
		case name == "/cmd/reaper":
			// Lip Gloss runs tmux before main, which every "reaper gate" would pay for.
			banned = []string{"charm.land/lipgloss", "/pkg/testlab"}
		case strings.HasPrefix(name, "/pkg/agent"):
			banned = []string{"/reaper", "/tmuxctl", "/pkg/shelf"}
		case name == "/tmuxctl":
			banned = []string{"/reaper", "/pkg"}
		case name == "/pressure", strings.HasPrefix(name, "/pkg/"):
			banned = []string{"/reaper"}
		}
		for dep := range strings.FieldsSeq(deps) {
			if slices.ContainsFunc(banned, func(prefix string) bool { return strings.HasPrefix(dep, prefix) }) {
				t.Errorf("%s imports %s", name, dep)
			}
		}
	}
}
