package flags

import (
	"fmt"
	"strings"
	"testing"
)

var table = NewTable(
	Group{Replay, None, "--verbose,-v"},
	Group{Replay, One, "--model,-m"},
	Group{Replay, Optional, "--debug,-d"},
	Group{Replay, Variadic, "--dirs"},
	Group{Drop, None, "--continue,-c"},
)

func TestSplit(t *testing.T) {
	for line, want := range map[string]string{
		"-v hello":                 "replay[-v] drop[hello]",
		"--model -x hello":         "replay[--model -x] drop[hello]",
		"--model=a=b hello":        "replay[--model=a=b] drop[hello]",
		"-d api hello":             "replay[-d api] drop[hello]",
		"-d -v":                    "replay[-d] replay[-v]",
		"--dirs a - b -c":          "replay[--dirs a - b] drop[-c]",
		"--dirs=a hello":           "replay[--dirs=a] drop[hello]",
		"--dirs a -- -v --":        "replay[--dirs a] drop[-v] drop[--]",
		"-cvmopus":                 "drop[-c] replay[-v] replay[-mopus]",
		"-cm opus":                 "drop[-c] replay[-m opus]",
		"--model":                  "refuse[--model]",
		"--verbose=no --continue=": "refuse[--verbose=no] drop[--continue=]",
		"--new=secret -xsecret":    "refuse[--new=secret] refuse[-xsecret]",
	} {
		var got []string
		for _, arg := range table.Split(strings.Fields(line)) {
			text := fmt.Sprint([]string{"refuse", "replay", "drop"}[arg.Action], arg.Words())
			if strings.Contains(arg.Name, "secret") {
				t.Errorf("%s: the name %s holds a value", line, arg.Name)
			}
			got = append(got, text)
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestAliasesShareAName(t *testing.T) {
	if got := table.Split([]string{"-m", "opus"})[0].Name; got != "--model" {
		t.Errorf("got %s", got)
	}
}

func TestSubcommandIsTheFirstPositional(t *testing.T) {
	for line, want := range map[string]string{"-v run": "run", "-m run": "", "fix run": "", "-- run": ""} {
		if got := table.Split(strings.Fields(line)).Subcommand([]string{"run"}); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
