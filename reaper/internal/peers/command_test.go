package peers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestWordsAreThoseOfAShell(t *testing.T) {
	for _, text := range []string{
		`a  b`, `'it'"'"'s' 'it'\''s'`, `'' ""`, `'$(id) && ; \' '&&'`, `"a\"b\\c\d\$" a\ b`, `日本 \é --x=a,b:c@d%e+f`,
	} {
		out, err := exec.Command("sh", "-c", `printf '%s\n' `+text).Output()
		if err != nil {
			t.Fatal(err)
		}
		want := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
		if _, got, err := parseResume("cd / && claude -v "+text+" --resume x", "x"); err != nil || !slices.Equal(got[2:len(got)-2], want) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAnythingElseIsRefused(t *testing.T) {
	if _, _, err := parseResume("cd /a && claude --resume x", "x"); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"", "&& ", "claude --resume x", "cd /a && claude", "cd /a && claude --resume y", "cd /a && sh --resume x",
		"cd a && claude --resume x", "cd ~ && claude --resume x", "cd /a* && claude --resume x", "cd /a /b && claude --resume x",
		"cd /a; claude --resume x", "cd /a '&&' claude --resume x", "cd /a || claude --resume x",
		"cd /a && id && claude --resume x", "cd /a && claude --resume x && id", "cd /a && claude --resume x\nid",
		"cd /a && claude --resume x &", "cd /a && claude -v >f --resume x", "cd /a && claude -v #--resume x",
		"cd /$HOME && claude --resume x", "cd /`id` && claude --resume x", `cd "/$(id)" && claude --resume x`,
		"cd /a && A=b claude --resume x", "cd /a && claude update --resume x", "cd '/a\x1b' && claude --resume x",
		"cd '/a && claude --resume x", `cd "/a && claude --resume x`, `cd /a && claude --resume x\`,
	} {
		if _, argv, err := parseResume(text, "x"); err == nil {
			t.Errorf("%q gave %q", text, argv)
		}
	}
}
