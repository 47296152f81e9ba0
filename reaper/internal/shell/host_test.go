package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

func process(pid, group int, argv ...string) proctree.Detail {
	return proctree.Detail{
		Process: proctree.Process{ID: proctree.ID{PID: pid}, Group: group, Name: argv[0]},
		Argv:    argv, Env: []string{"HOME=/home/dev", "PWD=/code", "SHELL=/bin/fish"},
	}
}

func readScript(path string) (string, error) {
	if text, found := map[string]string{"/code/work.sh": `claude "$@"`, "/bin/outer": `work.sh --verbose`}[path]; found {
		return text, nil
	}
	return "", fs.ErrNotExist
}

func TestHost(t *testing.T) {
	type parents = []proctree.Detail
	claude, bash := process(9, 9, "claude"), process(1, 1, "-bash")
	for _, c := range []struct {
		name         string
		parents      parents
		startCommand string
		want         string // the shell's pid, program and whether it is a login one
		why          string // a part of why a launcher is needed, or of the error
	}{
		{"login shell", parents{bash}, "", "1 bash true", ""},
		{"nested shell", parents{process(2, 2, "/bin/zsh", "-o", "vi"), bash}, "", "2 /bin/zsh false", ""},
		{"sh -c at a prompt", parents{process(8, 9, "sh", "-c", "cd x && claude"), bash}, "", "1 bash true", ""},
		{"sourced by fish", parents{process(1, 9, "fish")}, "", "1 fish false", ""},
		{"root process", nil, "claude", "0 /bin/dash false", ""},
		{"wrapper that became the agent", nil, `"zsh -lic 'claude -c'"`, "0 zsh true", ""},
		{"wrapper that reads no start-up file", parents{process(8, 9, "bash", "-c", "claude")}, "bash -c claude", "0 /bin/dash false", ""},
		{"shell that follows", parents{process(8, 9, "bash", "-c", "claude; exec zsh -l")}, "", "8 zsh true", ""},
		{"npx", parents{process(8, 9, "sh", "-c", "claude"), process(7, 9, "npm exec claude", ""), bash}, "", "1 bash true", ""},
		{"scripts", parents{process(8, 9, "bash", "-euo", "pipefail", "./work.sh"), process(7, 9, "sh", "/bin/outer"), bash}, "", "1 bash true", ""},

		{"more to run", parents{process(8, 9, "sh", "-c", "claude; make")}, "", "0 /bin/dash false", "more to run"},
		{"more further up", parents{process(8, 9, "sh", "-c", "claude"), process(7, 9, "bash", "-c", "sh -c claude; make")}, "", "0 /bin/dash false", "more to run"},
		{"script that is gone", parents{process(8, 9, "bash", "gone.sh"), bash}, "", "1 bash true", "gone.sh"},
		{"subshell", parents{process(8, 9, "-bash"), bash}, "", "1 bash true", "subshell"},
		{"sandbox", parents{process(8, 9, "bwrap", "claude"), bash}, "", "1 bash true", "bwrap"},
		{"another shell", parents{process(8, 8, "nu"), bash}, "", "0  false", "not a shell"},
	} {
		h, err := Host(claude, c.parents, tmuxctl.Pane{StartCommand: c.startCommand, DefaultShell: "/bin/dash"}, readScript)
		if err != nil {
			h.Why = err.Error()
		}
		got := fmt.Sprint(h.Shell.Process.PID, " ", h.Shell.Program, " ", h.Shell.Login)
		if got != c.want || !strings.Contains(h.Why, c.why) || (h.Why == "") != (c.why == "") {
			t.Errorf("%s: got %s and %q, want %s and %q", c.name, got, h.Why, c.want, c.why)
		}
	}
}

func TestSequel(t *testing.T) {
	claude := process(9, 9, "/opt/claude", "--model", "opus")
	follow := func(script string) ([]string, error) {
		return sequel(shellCall{script: script}, process(8, 9, "bash"), claude, claude, nil)
	}
	for script, want := range map[string]string{
		"claude": "", `cd claude && claude "$@"`: "", "A=1 env B=2 claude --model opus;": "", `"$AGENT" "$@"`: "", `"$HOME/bin/claude"`: "",
		"command -v claude || exit 1; claude update; claude":                  "",
		`claude; code=$?; [ $code = 0 ] || echo failed; exit $code; rm x`:     "",
		`main() { if [ -n "$A" ]; then claude; else nice claude; fi; }; main`: "",
		`case $1 in a) claude ;; b) make ;; esac`:                             "",
		`trap '' INT; for f in a b; do . "$f"; done; claude`:                  "",

		"claude; exec zsh": "zsh", "claude || true; bash -l": "bash -l", `claude; exec "${SHELL:-sh}"`: "/bin/fish",
	} {
		if got, err := follow(script); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v", script, got, err)
		}
	}
	for script, want := range map[string]error{
		"claude; make": errMore, "claude && make": errMore, "claude || claude -c": errMore, "claude | tee log": errMore,
		"while :; do claude; done": errMore, "f() { claude; }; f; rm x": errMore, "claude || exec zsh": errMore, "claude; sh x": errMore,
		`claude; echo "$(make)"`: errMore, "f() { claude; f; }; f": errMore, "claude; echo done >>log": errMore,
		"proxy & claude": errBeside, "trap make EXIT; claude": errCleanUp, "claude '": errUnread, "make": errUnread,
		"a() { :; }; b() { a;a;a;a;a;a;a;a;a; }; c() { b;b;b;b;b;b;b;b;b; }; d() { c;c;c;c;c;c;c;c;c; }; e() { d;d;d;d;d;d;d;d;d; }; e;e;e; claude": errUnread,
	} {
		if _, err := follow(script); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", script, err, want)
		}
	}
}

func TestParseLauncher(t *testing.T) {
	claude := process(9, 9, "claude", "--settings", "x", "--verbose")
	for _, c := range []struct{ text, parent, want string }{
		{"~/bin/boxed 'a b'", "bash", `["/home/dev/bin/boxed" "a b"] 9 []`},
		{"boxed", "sh /bin/boxed --verbose", `["boxed"] 8 ["--verbose"]`},
		{"jail -q", "jail -q claude --verbose", `["jail" "-q" "claude"] 8 ["--verbose"]`},
		{"bwrap --bind $PWD $PWD", "bash", `["bwrap" "--bind" "/app" "/app" "claude"] 9 []`},
		{"unshare -n claude", "bash", `["unshare" "-n" "claude"] 9 []`},
		{"box -e $TOKEN", "bash", "error"},
		{"a; b", "bash", "error"},
		{"$(a)", "bash", "error"},
		{"# a", "bash", "error"},
	} {
		l, err := ParseLauncher(c.text, "claude", "/app", claude, []proctree.Detail{process(8, 9, strings.Fields(c.parent)...)})
		got := fmt.Sprintf("%q %d %q", l.Words, l.Process.PID, l.Args)
		if err != nil {
			got = "error"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}
