package shell

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/reaper/reaper/tmuxctl"
)

// screen is a look at text, with the cursor where ‸ is.
func screen(text string) tmuxctl.Look {
	before, after, _ := strings.Cut(text, "‸")
	look := tmuxctl.Look{Screen: before + after + "\n"}
	look.CursorY, look.CursorX = strings.Count(before, "\n"), ansi.StringWidth(before[strings.LastIndex(before, "\n")+1:])
	return look
}

func TestHolds(t *testing.T) {
	const command = "cd '日本' && claude"
	for _, c := range []struct {
		name, screen, prompt string
		held                 bool
	}{
		{"plain", "$ cd '日本' && claude‸", "$", true},
		{"coloured", "$ \x1b[32mcd\x1b[0m '日本' && claude‸", "$", true},
		{"wrapped in a word", "$ cd '日本' && cl\naude‸", "$", true},
		{"wrapped at a space, and indented", "$ cd '日本'\n  && claude‸", "$", true},
		{"ending at the margin", "$ cd '日本' && claude\n‸", "$", true},
		{"right-hand prompt", "% cd '日本' && claude‸    [main]", "%", true},
		{"prompt on the row above", "dev 12:59>\ncd '日本' && claude‸", "0:0>", true},
		{"no prompt", "cd '日本' && claude‸", "", true},
		{"typed in front", "$ echo cd '日本' && claude‸", "echo", true},
		{"typed after", "$ cd '日本' && claude -c‸", "", false},
		{"typed after the cursor", "$ cd '日本' && claude‸ -c", "", false},
		{"cut short", "$ cd '日本' && cla‸", "", false},
		{"start scrolled away", "&& claude‸", "", false},
		{"already run", "$ cd '日本' && claude\n$ ‸", "", false},
	} {
		if prompt, held := Holds(screen(c.screen), command); prompt != c.prompt || held != c.held {
			t.Errorf("%s: got %q, %v", c.name, prompt, held)
		}
	}
}

func TestBare(t *testing.T) {
	for text, want := range map[string]bool{
		"output\ndev@box:~$ ‸": true, "❯ ‸     12:00": true, "~/app>‸": true, "‸\n\n": true,
		"$ ls‸": false, "$ ‸ls": false, "$ cat notes > ‸": false, "% echo $‸": false, "Password: ‸": false, "output\n‸": false,
	} {
		if got := Bare(screen(text)); got != want {
			t.Errorf("Bare(%q) = %v", text, got)
		}
	}
}

func TestPrompted(t *testing.T) {
	for text, want := range map[string]bool{"‸\n": false, "^C‸": false, "^C\n‸": false, "^C\n$ ‸": true, "\nhere\n‸": true} {
		if got := Prompted(screen(text)); got != want {
			t.Errorf("Prompted(%q) = %v", text, got)
		}
	}
}

func TestHoldsSeesThroughASuggestion(t *testing.T) {
	for after, want := range map[string]bool{
		"\x1b[90myes\x1b[39m": true, "\x1b[38;5;240myes": true, "\x1b[38;2;85;85;85myes": true,
		"yes": false, "\x1b[36myes": false, "\x1b[38;2;0;175;255myes": false, "y\x1b[90mes": false,
	} {
		look := tmuxctl.Look{Pane: tmuxctl.Pane{CursorX: len("$ cd x ")}, Screen: "\x1b[90m$\x1b[39m cd x " + after + "\n"}
		if _, held := Holds(look, "cd x "); held != want {
			t.Errorf("before %q, held is %v", after, held)
		}
	}
}
