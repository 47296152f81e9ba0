package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/reaper/reaper/internal/plain"
)

func TestAPrintedCommandMeansTheSame(t *testing.T) {
	words := []string{"/a\x1b[31mb", "two\nlines", "-\t100% é\\n", "it's\r'", "a\n'b", "\x1bends\n\n", "\u202egnp.exe", "caf\xe9", "$(plain) `x`"}
	printed := plain.Command(Join(append([]string{"printf", "%s|"}, words...)))
	if strings.ContainsAny(printed, "\x1b\t\r\u202e") || strings.Contains(printed, "two\n") {
		t.Errorf("it is not plain: %q", printed)
	}
	for _, program := range []string{"bash", "zsh", "dash", "fish"} {
		run := exec.Command(program, "-c", printed)
		run.Env = []string{"HOME=" + t.TempDir(), "LANG=C.UTF-8"}
		if got, err := run.Output(); err != nil || string(got) != strings.Join(words, "|")+"|" {
			t.Errorf("%s made %q of %s: %v", program, got, printed, err)
		}
	}
}
