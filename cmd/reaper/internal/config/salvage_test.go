package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/reaper"
)

func TestSalvageNeverWidensTheServers(t *testing.T) {
	seal(t)
	own, narrowed := []string{"/own"}, []string{"/parked", os.DevNull}
	for text, want := range map[string][]string{
		"[pressure]\nbudget=6GB\n[survey]\ntmux_sockets = ['/own']":      own,
		"[survey]\ntmux_sockets = [\n'/own',\nother,\n]\nevery = 'soon'": own,
		"[pressure]\nbudget=6GB # not tmux":                              nil,
		"budget=6GB\n[survey]\ntmux_sockets = [] # all":                  nil,
		"[survey]\ntmux_sockets = [/own]":                                narrowed,
		"[survey]\ntmux_sockets = [\nown,\n]":                            narrowed,
		"[survey]\ntmux_sockets = ['/own'":                               narrowed,
		"[survey]\ntmux_sokets = ['/own']":                               narrowed,
		"[survey\ntmux_sockets = ['/own']":                               narrowed,
		strings.Repeat("?\n", 99) + "[survey]\ntmux_sockets = ['/own']":  narrowed,
		strings.Repeat("#", maxFileSize+1):                               narrowed,
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c := Salvage(path, agents, func() []string { return []string{"/parked"} })
		if !slices.Equal(c.Survey.TmuxSockets, want) {
			t.Errorf("%.70q: sockets %q, want %q", text, c.Survey.TmuxSockets, want)
		}
		if !c.Guessed || c.Shelf.Clean != nil || c.Shelf.Archive != reaper.Never || c.Survey.Every != time.Minute {
			t.Errorf("%.70q: %+v", text, c.Settings)
		}
	}
}

func TestACapitalMIsAMinuteWithAWarning(t *testing.T) {
	seal(t)
	c := mustLoad(t, "[schedule]\nidle = '1M'\nevery = '1m'\n[pressure]\nbudget = '512M'\n[shelf]\narchive = '6 M'")
	if c.Schedule.Idle != time.Minute || len(c.Warnings) != 2 ||
		!strings.HasSuffix(c.Warnings[0], `:2: schedule.idle: "1M" is taken as minutes; a month is "30d"`) {
		t.Errorf("idle %v, with warnings %q", c.Schedule.Idle, c.Warnings)
	}
}
