package finished

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func installDrover(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	const checkArguments = `[ "$#|$1|$2|$3" = '3|op|sessions.lastReply|{"id":"s1"}' ] || exit 9`
	if err := os.WriteFile(filepath.Join(dir, "drover"), []byte("#!/bin/sh\n"+checkArguments+"\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestDrover(t *testing.T) {
	const agrees = "echo '{\"id\":\"s1\",\"engine\":\"claude\",\n\"text\":\"Done.\",\"line\":1,\"ask\":{\"kind\":\"finished\"}}'"
	but := func(from, to string) string { return strings.Replace(agrees, from, to, 1) }
	for script, want := range map[string]string{
		agrees:                      "",
		agrees + "; exit 1":         "Drover gave no answer: exit status 1",
		agrees + "; echo more":      "Drover gave no answer: its output is not the JSON expected",
		but("s1", "s2"):             "Drover answered about another session",
		but("claude", "codex"):      "Drover answered about another session",
		but(`"Done."`, "null"):      "Drover found no reply",
		but("Done.", " "):           "Drover found no reply",
		but("finished", "question"): "Drover sees an open question",
		but("finished", "decision"): "Drover sees an open decision",
		but("finished", "new"):      "Drover does not call the session finished",
	} {
		installDrover(t, script)
		if veto := Drover(t.Context(), "s1"); veto != want || !HasDrover() {
			t.Errorf("%s: got %q, want %q", script, veto, want)
		}
	}
}

func TestDroverThatHangsVetoes(t *testing.T) {
	installDrover(t, "exec /bin/sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), droverTimeout/400)
	defer cancel()
	if veto := Drover(ctx, "s1"); !strings.Contains(veto, "deadline") {
		t.Errorf("got %q", veto)
	}
}

func TestDroverNotInstalled(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if veto := Drover(t.Context(), "s1"); veto != "" || HasDrover() {
		t.Errorf("got %q, %v", veto, HasDrover())
	}
}
