package display

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTableFitsItsScreen(t *testing.T) {
	var out strings.Builder
	Screen{Writer: &out, Width: 40}.Table(
		[]Column{{Title: "NAME", Share: 25}, {Title: "SIZE", Right: true}, {Title: "WHY"}},
		[]Row{
			{Cells: []Cell{{Text: "日本語のタイトルです"}, {Text: "1"}, {Text: "a reason that runs on for longer than a row", Style: Red}}},
			{Cells: []Cell{{Text: "\x1b]0;x\aa\nb"}, {Text: "12345"}, {Text: "short"}}, Command: "cd /a && claude --model opus --resume 0123456789"},
		})
	want := `NAME         SIZE  WHY
日本語の…       1  a reason that runs on
                   for longer than a row
a b         12345  short
  cd /a && claude --model opus \
    --resume 0123456789
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLongPathsBreakAtSlashes(t *testing.T) {
	got := fold("in /user.slice/user-1000.slice/日本語のとても長い名前.scope: ok", 20)
	want := []string{"in", "/user.slice/", "user-1000.slice/", "日本語のとても長い名", "前.scope:", "ok"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestContinuedCommandMeansTheSame(t *testing.T) {
	command := `printf '[%s]' 'a b  c' --flag 'it'\''s long enough to need a line' x\ y -- last`
	lines := continued(command, 20)
	out, err := exec.Command("sh", "-c", strings.Join(lines, "\n  ")).Output()
	if want := "[a b  c][--flag][it's long enough to need a line][x y][--][last]"; string(out) != want || err != nil || len(lines) < 3 {
		t.Errorf("%q printed %q, %v; want %q", lines, out, err, want)
	}
}

func TestSayWrapsOnlyForATerminal(t *testing.T) {
	for terminal, want := range map[bool]string{
		true:  "  use\n  --dry-run\n  first\n",
		false: "  use --dry-run first\n",
	} {
		var out strings.Builder
		Screen{Writer: &out, Width: 10, Terminal: terminal}.Say("  use %s first", "\x1b[31m--dry-run")
		if out.String() != want {
			t.Errorf("terminal %v: got %q, want %q", terminal, &out, want)
		}
	}
}
