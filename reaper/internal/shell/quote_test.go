package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/reaper/reaper/internal/seeded"
	"github.com/reaper/reaper/pkg/agent"
)

// anyWord favours what shells give a meaning to. No argument can hold NUL, and
// fish keeps some private-use characters for itself.
var anyWord = rapid.StringOf(rapid.OneOf(
	rapid.RuneFrom([]rune("'\"\\ \t\n\r!#$%&()*,-./:;<=>?@[]^`{|}~+a0é日\u0301\x01\x1b\x7f")),
	rapid.Rune().Filter(func(r rune) bool { return r != 0 && (r < 0xE000 || r > 0xFFFF) }),
))

func TestEachShellReadsBackWhatWasQuoted(t *testing.T) {
	for _, shell := range [][]string{{"bash"}, {"zsh", "-f"}, {"fish", "--no-config"}, {"dash"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			rapid.Check(t, func(t *rapid.T) {
				words := rapid.SliceOfN(anyWord, 1, 20).Draw(t, "words")
				value := anyWord.Draw(t, "value")
				dir := filepath.Join(home, "in"+strings.ReplaceAll(anyWord.Filter(func(s string) bool { return len(s) < 200 }).Draw(t, "dir"), "/", ""))
				if err := os.MkdirAll(dir, 0o700); errors.Is(err, syscall.EILSEQ) {
					dir = home // APFS takes no name with a character that Unicode has yet to assign
				} else if err != nil {
					t.Fatal(err)
				}
				show := []string{"sh", "-c", `printf '%s\0' "$PWD" "$V" "$@"`, "sh"}
				command := Plain(agent.Launch{Dir: dir, Env: []string{"V=" + value}, Resume: append(show, words...)})

				cmd := exec.Command(shell[0], append(shell[1:], "-c", command)...)
				cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LC_ALL=" + rapid.SampledFrom([]string{"C", "C.UTF-8"}).Draw(t, "locale")}
				got, err := cmd.Output()
				if want := dir + "\x00" + value + "\x00" + strings.Join(words, "\x00") + "\x00"; err != nil || string(got) != want {
					t.Fatalf("%s\ngave %q, %v\nwant %q", command, got, err, want)
				}
			})
		})
	}
}

func TestAnOrdinaryCommandHasNoQuotes(t *testing.T) {
	got := Plain(agent.Launch{Dir: "/home/dev/app", Resume: []string{"claude", "--model=opus", "--resume", "3dca-2a"}})
	if want := "cd /home/dev/app && claude --model=opus --resume 3dca-2a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestZshExpandsNoEqualsSign(t *testing.T) {
	command := Plain(agent.Launch{Dir: "/", Env: []string{"V=a:=sh"}, Resume: []string{"sh", "-c", `echo "$V" "$@"`, "sh", "=sh", "--a==sh", "a=b:=sh"}})
	got, err := exec.Command("zsh", "-f", "-o", "magic_equal_subst", "-c", command).Output()
	if string(got) != "a:=sh =sh --a==sh a=b:=sh\n" || err != nil {
		t.Errorf("%s gave %q, %v", command, got, err)
	}
}

func TestTypeable(t *testing.T) {
	for command, want := range map[string]bool{
		"cd 'é 日本' && claude": true, strings.Repeat("x", 80): true, strings.Repeat("x", 81): false,
		"a\tb": false, "a\nb": false, "a\x1bb": false, "e\u0301": false, "a\u200db": false,
	} {
		if got := Typeable(command, 80); got != want {
			t.Errorf("Typeable(%q) = %v", command, got)
		}
	}
	if Typeable(strings.Repeat("x", 1024), 5000) {
		t.Error("a line that macOS would cut is typeable")
	}
}
