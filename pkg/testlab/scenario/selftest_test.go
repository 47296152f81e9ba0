package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func TestStandinSelfTestPassesAndTouchesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	for _, shell := range lab.Shells {
		t.Run(string(shell), func(t *testing.T) {
			l := newLab(t)
			mine := l.Claude(lab.Launch{})
			l.WriteFile(".config/reaper/config.toml", "not settings")
			l.Setenv("SHELL", filepath.Join(l.Bin, string(shell)))
			l.Setenv("TMUX", mine.Format("#{socket_path},#{pid},0"))

			type check struct{ Check, Status, Detail string }
			checks := lab.Decode[struct{ Checks []check }](l.Reaper("doctor", "--self-test", "--json").WantCode(0)).Checks
			usedShell := slices.ContainsFunc(checks, func(c check) bool { return c.Check == "shell" && strings.Contains(c.Detail, "/"+string(shell)+",") })
			if last := checks[len(checks)-1]; !usedShell || last.Check != "wake" || last.Status != "ok" {
				t.Errorf("the checks are %+v", checks)
			}
			if _, err := os.Stat(l.StateDir); err == nil || !mine.Alive() {
				t.Errorf("the user's state folder was made (%v), or their session has gone", err)
			}
		})
	}
}

func TestStandinSelfTestShowsAFailureAndClearsAway(t *testing.T) {
	l := newLab(t)
	tmux, err := filepath.EvalSymlinks(filepath.Join(l.Bin, "tmux"))
	mustDo(t, err)
	l.Script("tmux", `case "$*" in *list-panes*) echo "no panes today" >&2; exit 1 ;; esac; echo "$HOME" >`+lab.Quote(l.Home)+`/sandbox; exec `+lab.Quote(tmux)+` "$@"`)

	said := l.Reaper("doctor", "--self-test").WantCode(1).Stdout
	if !regexp.MustCompile(`(?s)ok +tmux +version.*fail +find .*The pane:.*Heard "hello".*What reaper said:.*no panes today`).MatchString(said) {
		t.Errorf("the report is:\n%s", said)
	}
	home, err := os.ReadFile(filepath.Join(l.Home, "sandbox"))
	mustDo(t, err)
	if _, err := os.Stat(filepath.Dir(strings.TrimSpace(string(home)))); err == nil {
		t.Errorf("%s is still there", home)
	}
}
