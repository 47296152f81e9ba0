package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// loadTmuxPlugin runs the plugin as TPM does, twice, from a folder with an awkward name.
func loadTmuxPlugin(t *testing.T, l *lab.Lab) {
	t.Helper()
	script, err := os.ReadFile("../../../reaper.tmux")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(l.Home, "dev's plugins", "reaper.tmux")
	l.RunWithInput(string(script), "sh", "-c", `mkdir "${0%/*}" && cat >"$0" && chmod +x "$0"`, path).WantCode(0)
	l.Tmux("set-option", "-g", "assume-paste-time", "0") // a test's keys come as fast as a paste
	for range 2 {
		l.Tmux("run-shell", lab.Quote(path))
	}
}

func TestFocusWakesAParkedPane(t *testing.T) {
	l := newLab(t)
	wanted, passed := l.Claude(lab.Launch{}), l.Claude(lab.Launch{})
	parkAll(l, wanted, passed)
	client := l.Pane("%0").Attach()

	calls := filepath.Join(l.Home, "calls")
	l.Tmux("set-option", "-g", "@reaper-command", l.Script("logged", `exec >>`+calls+`; echo "$*"; reaper "$@" >/dev/null; echo "= $?"`))
	l.Tmux("set-option", "-g", "@reaper-wake-on-focus", "1h")
	l.Tmux("set-hook", "-g", "session-window-changed", "set-option -ga @mine x")
	loadTmuxPlugin(t, l)
	waitCalls := func(want string) {
		l.Until("reaper to have been run as "+want, func() bool {
			got, _ := os.ReadFile(calls) // it is not there at first
			return string(got) == want
		})
	}

	client.Keys("C-b", "2")
	flick := "wake --if-watched 1h " + passed.ID + "\n"
	waitCalls(flick)
	client.Keys("C-b", "0")
	waitCalls(flick + "= 0\n")
	l.Tmux("set-option", "-g", "@reaper-wake-on-focus", "on")
	client.Keys("C-b", "1")
	waitCalls(flick + "= 0\nwake --if-watched 1500ms " + wanted.ID + "\n= 0\n")
	wanted.WantResumed()

	if state := l.Status().Of(passed).State; state != "parked" {
		t.Errorf("the pane that was only passed is %s", state)
	}
	if mine := l.Tmux("show-options", "-gv", "@mine"); mine != "xxx" {
		t.Errorf("the user's own hook left %q", mine)
	}

	client.Detach()
	passed.Attach()
	passed.WantResumed()
}

func TestTmuxKeys(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{State: lab.Draft})
	l.Tmux("set-option", "-g", "status-right", "[#{reaper_status}]", ";", "set-option", "-g", "status-interval", "1")
	l.Tmux("set-option", "-g", "@reaper-wake-on-focus", "1ms")
	l.Tmux("bind-key", "B", "list-buffers")
	loadTmuxPlugin(t, l)
	later := l.Shell(lab.Bash)
	index := later.Format("#{window_index}")
	client := a.Attach()
	client.WaitFor("[0 parked")

	client.Keys("C-b", "K")
	client.WaitFor("this pane is kept running")
	l.List("--idle", "0").WantSkipped(a, "kept")

	client.Keys("C-b", "P")
	client.WaitFor("Press any key")
	client.WaitFor("draft")
	client.Keys("x")
	client.WaitFor(lab.DraftText)
	client.Keys("C-u")
	a.Until("an empty box", func() bool { column, _ := a.Cursor(); return column == 2 })

	client.Keys("C-b", "P")
	client.WaitFor("press Enter to resume")
	client.WaitFor("[1 parked")
	l.Until("the plugin's window to go", func() bool { return a.Format("#{session_windows} #{window_active}") == "3 1" })
	a.WaitRecord("parked")
	if now := later.Format("#{window_index}"); now != index {
		t.Errorf("the user's window %s is now window %s", index, now)
	}

	if bound := l.Tmux("list-keys", "-T", "prefix"); !regexp.MustCompile(` B +list-buffers`).MatchString(bound) {
		t.Errorf("the user's own key is now %q", bound)
	}
	l.Tmux("set-option", "-g", "@reaper-key-picker", "O")
	l.Tmux("run-shell", "#{q:@reaper-plugin}")
	client.Keys("C-b", "O")
	client.WaitFor("┌")
	client.Until("the picker", func() bool { return strings.Contains(client.Screen(), "drop") })
	client.Keys("Enter")
	a.WaitRecord("resumed")
	client.WaitFor("❯\u00a0")
}
