package opencode

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
)

const captures = "../../../testdata/opencode"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func captured(state, file string) string {
	return string(must(os.ReadFile(filepath.Join(captures, state, file))))
}

func decode[T any](text string) T {
	var value T
	err := json.Unmarshal([]byte(text), &value)
	return must(value, err)
}

func write(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
}

// verdicts returns the verdict of each state in which the agent is running.
func verdicts() map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(captured("", "verdicts.tsv")) {
		if fields := strings.Fields(line); fields[1] != "n/a" {
			all[fields[0]] = fields[1]
		}
	}
	return all
}

func verdict(skips agent.Skips) string {
	if len(skips) == 0 {
		return "park"
	}
	return string(skips[0].Code)
}

func screen(state string) agent.Screen {
	meta := decode[struct {
		Title   string `json:"pane_title"`
		X       int    `json:"cursor_x"`
		Y       int    `json:"cursor_y"`
		Visible int    `json:"cursor_flag"`
		Width   int    `json:"pane_width"`
		Height  int    `json:"pane_height"`
	}](captured(state, "meta.json"))
	return agent.Screen{
		Text: captured(state, "screen.ansi"), Title: meta.Title, Width: meta.Width, Height: meta.Height,
		CursorX: meta.X, CursorY: meta.Y, CursorVisible: meta.Visible == 1,
	}
}

func TestVerdicts(t *testing.T) {
	for state, want := range verdicts() {
		t.Run(state, func(t *testing.T) {
			skips := Agent{}.Inspect(stage(t, state)).Skips
			skips.Merge(Agent{}.ReadScreen(screen(state)).Objections())
			if got := verdict(skips); got != want {
				t.Errorf("verdict = %s, want %s: %v", got, want, skips)
			}
		})
	}
}

func FuzzReadScreen(f *testing.F) {
	for state := range verdicts() {
		s := screen(state)
		f.Add(s.Text, s.Title, int8(s.CursorX), int8(s.CursorY), s.CursorVisible)
	}
	f.Fuzz(func(t *testing.T, text, title string, x, y int8, visible bool) {
		view := Agent{}.ReadScreen(agent.Screen{Text: text, Title: title, CursorX: int(x), CursorY: int(y), CursorVisible: visible})
		if !view.HasBox && len(view.Skips) == 0 {
			t.Error("there is no box, and no objection")
		}
		if view.HasBox && (!visible || view.Above > int(y)) {
			t.Errorf("found a box that the cursor is not in: %+v", view)
		}
	})
}
