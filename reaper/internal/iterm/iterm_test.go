package iterm

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// playOsascript puts a script in osascript's place, and returns a reader of the files that it writes.
func playOsascript(t *testing.T, body string) (read func(name string) string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "osascript"), []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("PATH", dir+":/usr/bin:/bin")
	return func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
}

func TestTextIsAnArgumentAndNeverScript(t *testing.T) {
	const text = `/opt/it's "quoted" \ & (beep)` + "\nend tell"
	for verb, call := range map[string]func(context.Context, string) error{"create tab": OpenTab, "close eachSession": Close} {
		t.Run(verb, func(t *testing.T) {
			read := playOsascript(t, `printf '%s|' "$@" >arguments; cat >script`)
			if err := call(t.Context(), text); err != nil {
				t.Fatal(err)
			}
			if got, want := read("arguments"), "-|"+text+"|"; got != want {
				t.Errorf("the arguments are %q, want %q", got, want)
			}
			if script := read("script"); !strings.Contains(script, verb) || strings.Contains(script, "beep") {
				t.Errorf("the script is:\n%s", script)
			}
		})
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	playOsascript(t, "echo 'Not authorized to send Apple events' >&2; exit 1")
	if err := Close(t.Context(), "/dev/ttys001"); err == nil || !strings.Contains(err.Error(), "Not authorized") {
		t.Errorf("got %v", err)
	}
}
