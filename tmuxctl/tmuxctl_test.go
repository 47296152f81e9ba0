package tmuxctl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// hostile means something to a shell, to tmux's parser and to its formats.
const hostile = `a b #{pane_id} #(touch ran) #[x] ##[#S] \ $HOME 'é日" | ;`

func TestMain(m *testing.M) {
	if tmux := os.Getenv("REAPER_LAB_TMUX"); tmux != "" {
		_ = os.Setenv("PATH", filepath.Dir(tmux)+":"+os.Getenv("PATH"))
	}
	m.Run()
}

// private is a tmux server of a test's own.
type private struct {
	*testing.T
	dir, socket string
}

func start(t *testing.T) private {
	t.Helper()
	t.Parallel()
	dir, err := os.MkdirTemp("/tmp", "tmuxctl") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	s := private{t, dir, filepath.Join(dir, "a,b")}
	s.tmux("-f", "/dev/null", "new-session", "-d", "-s", "main", "-x", "80", "-y", "10", "cat")
	t.Cleanup(s.end)
	return s
}

func (s private) end() {
	_ = s.command("kill-server").Run() // the test may have
	_ = os.RemoveAll(s.dir)
}

func (s private) command(args ...string) *exec.Cmd {
	cmd := exec.Command("tmux", append([]string{"-u", "-S", s.socket}, args...)...)
	cmd.Env, cmd.Dir = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "SHELL=/bin/sh", "LANG=C.UTF-8"}, s.dir
	return cmd
}

func (s private) tmux(args ...string) string {
	s.Helper()
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s private) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s private) until(what string, condition func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("timed out waiting for %s", what)
		}
	}
}

func (s private) look(id string) Look {
	s.Helper()
	panes, err := Panes(s.Context(), s.socket)
	s.ok(err)
	look, err := Ref{panes[0].Server, id}.Look(s.Context(), "@note")
	s.ok(err)
	return look
}

// recorder opens a pane that writes every byte it gets to a file, and returns its id and a way to await them.
func (s private) recorder(how string) (id string, await func(want string)) {
	file, err := os.CreateTemp(s.dir, "keys")
	s.ok(errors.Join(err, file.Close()))
	id = s.tmux(how, "-d", "-P", "-F", "#{pane_id}", `stty raw -echo; printf '\033[?2004hready'; exec cat >`+file.Name())
	s.until("the recorder", func() bool { return strings.Contains(s.look(id).Screen, "ready") })
	return id, func(want string) {
		s.Helper()
		var got []byte
		s.until("keys", func() bool { got, _ = os.ReadFile(file.Name()); return len(got) >= len(want) })
		if string(got) != want {
			s.Errorf("the pane got %q, want %q", got, want)
		}
	}
}

func TestKeysAndPastesArriveExactly(t *testing.T) {
	s := start(t)
	id, await := s.recorder("new-window")
	s.tmux("set-hook", "-g", "after-paste-buffer", "display-message -p changed")
	long := strings.Repeat(hostile, 1000)
	s.ok(s.look(id).Press(t.Context(), CtrlU+Right+Delete+Escape+Enter))
	s.ok(s.look(id).Paste(t.Context(), long))
	await("\x15\x1b[C\x1b[3~\x1b\r" + "\x1b[200~" + long + "\x1b[201~")
	if left := s.tmux("list-buffers"); left != "" {
		t.Errorf("buffers were left: %s", left)
	}
}

func TestKeysReachOnePaneWhateverItsMode(t *testing.T) {
	s := start(t)
	id, await := s.recorder("split-window")
	other, awaitOther := s.recorder("split-window")
	s.tmux("set-option", "-w", "synchronize-panes", "on", ";", "copy-mode", "-t", id)
	look := s.look(id)
	if !look.InMode || !look.Synchronized {
		t.Errorf("got %+v", look.Pane)
	}
	s.ok(look.Press(t.Context(), CtrlU))
	s.ok(s.look(other).Press(t.Context(), Enter))
	await("\x15")
	awaitOther("\r")
}

func TestNothingIsSentIntoAPaneThatChanged(t *testing.T) {
	for name, change := range map[string][]string{
		"copy mode":    {"copy-mode"},
		"synchronized": {"set-option", "-w", "synchronize-panes", "on"},
		"split":        {"split-window", "-d", "cat"},
		"respawned":    {"respawn-pane", "-k", "cat"},
		"not alone":    {"new-window", "-d", "cat"},
		"typed into":   {"send-keys", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			before := s.look("%0")
			s.tmux(change...)
			s.until("the change", func() bool { return s.look("%0").stamp != before.stamp })
			for _, err := range []error{before.Press(t.Context(), Enter), before.Paste(t.Context(), "ours"), before.Close(t.Context())} {
				if !errors.Is(err, ErrChanged) {
					t.Errorf("got %v, want ErrChanged", err)
				}
			}
			if after := s.look("%0"); strings.Contains(after.Screen, "ours") || after.CursorY != 0 || s.tmux("list-buffers") != "" {
				t.Errorf("something was sent, or left: %q", after.Screen)
			}
		})
	}
}

func TestUsersTextStaysText(t *testing.T) {
	s := start(t)
	dir := filepath.Join(s.dir, hostile)
	s.ok(os.Mkdir(dir, 0o700))
	report := Program{Argv: []string{"/bin/sh", "-c", `echo "$0 $PATH" >made; exec /bin/cat`, hostile}, Dir: dir, Path: "/given"}
	pane, err := NewWindow(t.Context(), s.socket, "main", report)
	s.ok(err)
	s.until("the program", func() bool {
		made, _ := os.ReadFile(filepath.Join(dir, "made"))
		return string(made) == hostile+" /given\n"
	})
	if named, err := pane.NameWindow(t.Context(), "-"+hostile); named != "-"+hostile || err != nil {
		t.Errorf("the window is named %q: %v", named, err)
	}
	s.ok(pane.SetOption(t.Context(), "@note", hostile))

	look := s.look(pane.ID)
	if look.Window != (Window{ID: "@1", Layout: look.Window.Layout, Name: "-" + hostile, Panes: 1, Siblings: 1}) || strings.ReplaceAll(look.Options["@note"], `\$`, "$") != hostile || look.Target != "main:1.0" {
		t.Errorf("got %+v", look.Pane)
	}
	s.ok(pane.AutoNameWindow(t.Context()))
	s.ok(pane.SetOption(t.Context(), "@note", ""))
	if look = s.look(pane.ID); !look.Window.AutoNamed || look.Options["@note"] != "" {
		t.Errorf("got %+v", look.Pane)
	}
}

func TestSessionIsFoundAgainByItsName(t *testing.T) {
	s := start(t)
	program := Program{Argv: []string{"cat", "-"}, Dir: s.dir}
	for _, session := range []string{hostile, "$0", "@0", "%0", "mai", "=main"} {
		for siblings := range 2 {
			pane, err := NewWindow(t.Context(), s.socket, session, program)
			if err != nil || pane.Session != session || pane.Window.Siblings != siblings {
				t.Errorf("window %d of %q: got %q, %+v, %v", siblings, session, pane.Session, pane.Window, err)
			}
		}
	}
}

func TestSessionsEnvironmentOverridesTheServers(t *testing.T) {
	s := start(t)
	for _, args := range []string{"-g X_KEPT a", "-g X_CHANGED a", "-g X_REMOVED a", "X_CHANGED b", "-r X_REMOVED"} {
		s.tmux(strings.Fields("set-environment " + args)...)
	}
	got, err := s.look("%0").Environment(t.Context())
	got = slices.DeleteFunc(got, func(variable string) bool { return !strings.HasPrefix(variable, "X_") })
	if slices.Sort(got); !slices.Equal(got, []string{"X_CHANGED=b", "X_KEPT=a"}) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDeadPaneIsReadAndRespawned(t *testing.T) {
	s := start(t)
	pane := s.look("%0").Pane
	program := Program{Argv: []string{"/bin/sh", "-i"}, Dir: s.dir}
	if pane.Respawn(t.Context(), program) == nil {
		t.Fatal("a live pane was respawned")
	}
	s.ok(pane.SetOption(t.Context(), "remain-on-exit", "on"))
	if own, err := pane.OwnOption(t.Context(), "remain-on-exit"); own != "on" || err != nil {
		t.Errorf("the pane's own option is %q, %v", own, err)
	}
	s.ok(syscall.Kill(pane.PID, syscall.SIGKILL))
	s.until("the pane to die", func() bool { return s.look("%0").Dead })
	dead := s.look("%0")
	for _, err := range []error{dead.Press(t.Context(), Enter), dead.Paste(t.Context(), "ours")} {
		if !errors.Is(err, ErrChanged) {
			t.Errorf("typing into a dead pane gives %v", err)
		}
	}
	s.ok(pane.Respawn(t.Context(), program))
	if look := s.look("%0"); look.Dead || look.PID == pane.PID {
		t.Errorf("got %+v", look.Pane)
	}
}

func TestGonePanesAndServersAreToldApart(t *testing.T) {
	s := start(t)
	first := s.look("%0")
	gone := s.look(s.tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "cat"))
	s.ok(gone.Close(t.Context()))
	if _, err := gone.Look(t.Context()); !errors.Is(err, ErrPaneGone) {
		t.Errorf("a closed pane gives %v", err)
	}
	if looks, err := Screens(t.Context(), first.Server, []string{gone.ID, "%0; kill-server", "%0"}); len(looks) != 1 || looks[0].ID != "%0" || err != nil {
		t.Errorf("got %d looks, %v", len(looks), err)
	}

	s.tmux("kill-server")
	s.until("no server", func() bool { _, err := Panes(t.Context(), s.socket); return errors.Is(err, ErrNoServer) })
	if _, err := Panes(t.Context(), s.socket+"-never"); !errors.Is(err, ErrNoServer) {
		t.Errorf("a missing socket gives %v", err)
	}

	s.tmux("-f", "/dev/null", "new-session", "-d", "cat")
	if _, err := first.Look(t.Context()); !errors.Is(err, ErrPaneGone) {
		t.Errorf("a restarted server's %%0 gives %v", err)
	}
	if err := first.Press(t.Context(), Enter); !errors.Is(err, ErrChanged) {
		t.Errorf("a key for the old %%0 gives %v", err)
	}
}

func TestServerWithoutSessionsHasNoPanes(t *testing.T) {
	s := start(t)
	last := s.look("%0")
	s.tmux("set-option", "-s", "exit-empty", "off", ";", "kill-session")
	if panes, err := Panes(t.Context(), s.socket); len(panes) != 0 || err != nil {
		t.Errorf("got %d panes, %v", len(panes), err)
	}
	if _, err := last.Look(t.Context()); !errors.Is(err, ErrPaneGone) {
		t.Errorf("its last pane gives %v", err)
	}
	_, err := NewWindow(t.Context(), s.socket, "main", Program{Argv: []string{"cat", "-"}, Dir: s.dir})
	s.ok(err)
}

func TestNewServerMayBeSlowAndMakeTheSessionItself(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "tmuxctl")
	s := private{t, dir, filepath.Join(dir, "gone", "socket")}
	s.ok(err)
	t.Cleanup(s.end)
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	config := fmt.Sprintf("run-shell 'sleep %.0f'\nnew-session -d -s main cat -\n", callTimeout.Seconds()+1)
	s.ok(os.WriteFile(filepath.Join(dir, ".tmux.conf"), []byte(config), 0o600))
	pane, err := NewWindow(t.Context(), s.socket, "main", Program{Argv: []string{"cat", "-"}, Dir: dir})
	if pane.Target != "main:1.0" || err != nil {
		t.Errorf("got %q, %v", pane.Target, err)
	}
}

func TestHungServerMeetsADeadline(t *testing.T) {
	s := start(t)
	server := s.look("%0").Server
	s.ok(syscall.Kill(server.PID, syscall.SIGSTOP))
	defer func() { s.ok(syscall.Kill(server.PID, syscall.SIGCONT)) }()
	_, err := Panes(context.Background(), s.socket)
	if err == nil || !strings.Contains(err.Error(), "did not answer") {
		t.Errorf("got %v", err)
	}
}

func TestCurrent(t *testing.T) {
	for variable, want := range map[string][2]string{"": {}, "junk": {}, "/tmp/a,b,77,3": {"/tmp/a,b", "$3"}} {
		if socket, session := Current(func(string) string { return variable }); [2]string{socket, session} != want {
			t.Errorf("%q gives %q, %q", variable, socket, session)
		}
	}
}

// Whatever a name or a screen holds, it comes back as it was and shifts no field.
func FuzzParseLooks(f *testing.F) {
	f.Add("name", "row\n", "7")
	f.Add("a|b\n<c<", "\x1b[2m|<\n\n", "")
	f.Fuzz(func(t *testing.T, name, screen, number string) {
		var record strings.Builder
		for _, field := range paneFields {
			value := map[string]string{"#{window_name}": name, "#{cursor_x}": number, "#{pane_id}": "%4"}[field.format]
			record.WriteString(value + fieldEnd)
		}
		out := recordStart + record.String() + "\n" + screen
		looks, err := paneFields.parse(out+out, "socket")
		if err != nil {
			if number == "" && !strings.Contains(name+screen, nonce) {
				t.Fatal(err)
			}
			return
		}
		if len(looks) != 2 || looks[1].ID != "%4" || looks[0].Window.Name != unescaper.Replace(name) || looks[0].Screen != screen {
			t.Fatalf("got %+v", looks)
		}
	})
}

// attach starts a client on the session "main", whose terminal is a pane of the session "terminal".
func (s private) attach() (detach func()) {
	s.Helper()
	s.tmux("new-session", "-d", "-s", "terminal", "env", "-u", "TMUX", "tmux", "-S", s.socket, "attach-session", "-t", "main")
	s.until("the client", func() bool { return s.look("%0").Watched })
	return func() {
		s.Helper()
		s.tmux("kill-session", "-t", "terminal")
		s.until("the client to go", func() bool { return s.tmux("list-clients") == "" })
	}
}

func TestAViewerWhoHasGoneLeavesATrace(t *testing.T) {
	s := start(t)
	other := s.tmux("new-window", "-t", "main:", "-P", "-F", "#{pane_id}", "cat")
	s.tmux("select-window", "-t", "%0")
	want := func(when, id string, previous, left bool) {
		t.Helper()
		if got := s.look(id); got.Window.Previous != previous || (got.Left != 0) != left {
			t.Errorf("%s, %s has Previous %t and Left %d", when, id, got.Window.Previous, got.Left)
		}
	}
	want("before any client", "%0", false, false)
	want("before any client", other, false, false)

	attached := time.Now().Unix()
	detach := s.attach()
	s.tmux("select-window", "-t", other)
	want("after a switch of window", "%0", true, false)
	want("after a switch of window", other, false, false)

	detach()
	want("after a detach", "%0", false, false)
	if left := s.look(other).Left; left < attached || left > time.Now().Unix() {
		t.Errorf("a client that attached at %d is said to have left at %d", attached, left)
	}
}
