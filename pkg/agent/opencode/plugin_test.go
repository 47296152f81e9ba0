package opencode

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

// settingsDir points the user's settings at a new folder, and returns opencode's.
func settingsDir(t *testing.T) string {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	return filepath.Join(os.Getenv("HOME"), ".config", "opencode")
}

func contents(path string) string { return string(agenttest.Must(os.ReadFile(path))) }

var installed = map[string]string{
	"{}\n":                          "{\"plugin\": [\"./reaper.js\"]}\n",
	"{\n  \"theme\": \"nord\"\n}\n": "{\n  \"plugin\": [\"./reaper.js\"],\n  \"theme\": \"nord\"\n}\n",
	`{"plugin": ["a", ["b", {}]]}`:  `{"plugin": ["./reaper.js","a", ["b", {}]]}`,
	"\ufeff// mine\r\n{\r\n\t\"plugin\": [\r\n\t\t// first\r\n\t\t\"a\", // why\r\n\t],\r\n}\r\n": "\ufeff// mine\r\n{\r\n\t\"plugin\": [\r\n\t\t\"./reaper.js\",\r\n\t\t// first\r\n\t\t\"a\", // why\r\n\t],\r\n}\r\n",
	`{"plugin": [/* none yet */]}`: `{"plugin": ["./reaper.js"/* none yet */]}`,
}

func TestInstallAndRemove(t *testing.T) {
	for before, after := range installed {
		for _, file := range []string{"tui.json", "tui.jsonc"} {
			dir := settingsDir(t)
			path := filepath.Join(dir, file)
			agenttest.Write(t, path, before)
			for _, step := range []struct {
				do      func() ([]string, error)
				text    string
				changed int
				files   int
			}{{(Agent{}).InstallPlugin, after, 2, 2}, {(Agent{}).InstallPlugin, after, 0, 2}, {(Agent{}).RemovePlugin, before, 2, 1}, {(Agent{}).RemovePlugin, before, 0, 1}} {
				change := agenttest.Must(step.do())
				if got := contents(path); got != step.text || len(change) != step.changed || len(agenttest.Must(os.ReadDir(dir))) != step.files {
					t.Fatalf("%s = %q, want %q; changed %v", file, got, step.text, change)
				}
			}
		}
	}
}

func TestInstallOnANewMachineAndUpgrade(t *testing.T) {
	dir := settingsDir(t)
	plugin := filepath.Join(dir, pluginFile)
	agenttest.Must((Agent{}).InstallPlugin())
	if got := contents(filepath.Join(dir, "tui.json")); got != installed["{}\n"] {
		t.Errorf("tui.json = %q", got)
	}
	agenttest.Write(t, plugin, contents(plugin)+"// older\n")
	if change := agenttest.Must((Agent{}).InstallPlugin()); len(change) != 1 || contents(plugin) != string(pluginSource) {
		t.Errorf("the plugin was not brought up to date: %v", change)
	}
}

func TestInstallThroughALink(t *testing.T) {
	dir := settingsDir(t)
	link, dotfile := filepath.Join(dir, "tui.json"), filepath.Join(t.TempDir(), "tui.json")
	agenttest.Write(t, dotfile, "{}\n")
	agenttest.Must(0, os.Chmod(dotfile, 0o664))
	agenttest.Must(0, os.MkdirAll(dir, 0o700))
	agenttest.Must(0, os.Symlink(dotfile, link))
	agenttest.Must((Agent{}).InstallPlugin())
	if agenttest.Must(os.Readlink(link)) != dotfile || contents(dotfile) != installed["{}\n"] || agenttest.Must(os.Stat(dotfile)).Mode() != 0o664 {
		t.Errorf("the dotfile is %q, mode %v", contents(dotfile), agenttest.Must(os.Stat(dotfile)).Mode())
	}
}

func TestRemoveKeepsCommentsBesideTheEntry(t *testing.T) {
	dir := settingsDir(t)
	path := filepath.Join(dir, "tui.jsonc")
	agenttest.Write(t, path, "{\"plugin\": [\"a\", // about a\n[\""+filepath.Join(dir, pluginFile)+"\", {}]]}")
	agenttest.Must((Agent{}).RemovePlugin())
	if got, want := contents(path), "{\"plugin\": [\"a\" // about a\n]}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInstallRefuses(t *testing.T) {
	for _, tc := range []struct{ file, text, why string }{
		{"tui.json", "{\n\"theme\" 1}", "line 2"},
		{"tui.json", `[]`, "object"},
		{"tui.jsonc", `{"plugin": "a"}`, "not a list"},
		{pluginFile, "// my own\n", "not reaper's"},
	} {
		dir := settingsDir(t)
		path := filepath.Join(dir, tc.file)
		agenttest.Write(t, path, tc.text)
		for _, do := range []func() ([]string, error){(Agent{}).InstallPlugin, (Agent{}).RemovePlugin} {
			if _, err := do(); err == nil || !strings.Contains(err.Error(), tc.why) || !strings.Contains(err.Error(), path) {
				t.Errorf("%q: error = %v, want the path and %q", tc.text, err, tc.why)
			}
			if contents(path) != tc.text || len(agenttest.Must(os.ReadDir(dir))) != 1 {
				t.Errorf("%q: something was written", tc.text)
			}
		}
	}
}

func FuzzSettings(f *testing.F) {
	for text := range installed {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, before []byte) {
		file, err := parseSettings("/tui.json", before)
		if err != nil || file.listsPlugin() {
			return
		}
		hadEmptyList := file.plugins != nil && len(file.plugins.Elements) == 0
		before = file.bytes()
		file.addPlugin()
		if file = agenttest.Must(parseSettings("/tui.json", file.bytes())); !file.listsPlugin() {
			t.Fatalf("not listed in %q", file.bytes())
		}
		file.removePlugin()
		after := file.bytes()
		if agenttest.Must(parseSettings("/tui.json", after)).listsPlugin() || !hadEmptyList && !bytes.Equal(before, after) {
			t.Errorf("%q became %q", before, after)
		}
	})
}
