// Package agenttest tests an agent against the states recorded in testdata.
package agenttest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
)

// Captures is a folder that holds verdicts.tsv, and a folder for each state.
type Captures string

// Read returns one of a state's files.
func (c Captures) Read(state, file string) string {
	return string(Must(os.ReadFile(filepath.Join(string(c), state, file))))
}

// Verdicts returns the verdict of each state in which the agent is running.
func (c Captures) Verdicts() map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(c.Read("", "verdicts.tsv")) {
		if fields := strings.Fields(line); fields[1] != "n/a" {
			all[fields[0]] = fields[1]
		}
	}
	return all
}

// Screen returns what a state's pane showed.
func (c Captures) Screen(state string) agent.Screen {
	meta := Decode[struct {
		Title   string `json:"pane_title"`
		X       int    `json:"cursor_x"`
		Y       int    `json:"cursor_y"`
		Visible int    `json:"cursor_flag"`
		Width   int    `json:"pane_width"`
		Height  int    `json:"pane_height"`
	}](c.Read(state, "meta.json"))
	return agent.Screen{
		Text: c.Read(state, "screen.ansi"), Title: meta.Title, Width: meta.Width, Height: meta.Height,
		CursorX: meta.X, CursorY: meta.Y, CursorVisible: meta.Visible == 1,
	}
}

// CheckVerdicts wants each state's verdict from a. stage lays out the state's files and processes.
func (c Captures) CheckVerdicts(t *testing.T, a agent.Agent, stage func(tb testing.TB, state string) agent.Input) {
	t.Helper()
	for state, want := range c.Verdicts() {
		t.Run(state, func(t *testing.T) {
			skips := a.Inspect(stage(t, state)).Skips
			skips.Merge(a.ReadScreen(c.Screen(state)).Objections())
			if got := Verdict(skips); got != want {
				t.Errorf("verdict = %s, want %s: %v", got, want, skips)
			}
		})
	}
}

// FuzzScreen wants an objection from a, unless a visible cursor is in an input box.
func (c Captures) FuzzScreen(f *testing.F, a agent.Agent) {
	for state := range c.Verdicts() {
		s := c.Screen(state)
		f.Add(s.Text, s.Title, int8(s.CursorX), int8(s.CursorY), s.CursorVisible)
	}
	f.Fuzz(func(t *testing.T, text, title string, x, y int8, visible bool) {
		view := a.ReadScreen(agent.Screen{Text: text, Title: title, CursorX: int(x), CursorY: int(y), CursorVisible: visible})
		if !view.HasBox && len(view.Skips) == 0 {
			t.Error("there is no box, and no objection")
		}
		if view.HasBox && (!visible || view.Above > int(y)) {
			t.Errorf("found a box that the cursor is not in: %+v", view)
		}
	})
}

// Verdict is the main skip code, or "park".
func Verdict(skips agent.Skips) string {
	if len(skips) == 0 {
		return "park"
	}
	return string(skips[0].Code)
}

// Must panics on an error, which only a broken fixture gives.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Decode reads JSON.
func Decode[T any](text string) T {
	var value T
	err := json.Unmarshal([]byte(text), &value)
	return Must(value, err)
}

// Write creates a file, and the folders above it.
func Write(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
}
