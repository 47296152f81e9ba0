package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

const (
	// measuringConfig is the settings with the machine's memory watched.
	measuringConfig = "measuring.toml"
	settings        = `[survey]
tmux_sockets = [%q]
every = "1s"
[schedule]
idle = "1s"
every = "1s"
close_finished = "never"
[pressure]
source = %q
[orphans]
grace = "off"
[metrics]
listen = "off"
`
	pollEvery = 25 * time.Millisecond
	// stopTimeout is how long a program has to end once it is told to.
	stopTimeout = 10 * time.Second
)

// sandbox is a folder with a home, a PATH and a tmux server, of which the one pane is used.
type sandbox struct {
	root, shell string
	stderr      *os.File
}

func newSandbox(options Options) (*sandbox, error) {
	// Not $TMPDIR: on macOS that is too long for a socket's path.
	root, err := os.MkdirTemp("/tmp", "reaper-test")
	if err != nil {
		return nil, err
	}
	s := &sandbox{shell: "/bin/sh"}
	if path, err := exec.LookPath(options.Shell); err == nil && slices.Contains([]string{"bash", "zsh", "fish", "dash"}, filepath.Base(path)) {
		s.shell = path
	}
	if s.root, err = filepath.EvalSymlinks(root); err == nil {
		err = s.furnish(options.Program)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	return s, nil
}

func (s *sandbox) path(names ...string) string {
	return filepath.Join(append([]string{s.root}, names...)...)
}

func (s *sandbox) home() string   { return s.path("home") }
func (s *sandbox) socket() string { return s.path("tmux.sock") }

func (s *sandbox) furnish(program string) (err error) {
	// Without the last, fish starts a program to make its completions.
	for _, dir := range []string{"bin", "run", "home/.config/reaper", "home/.local/share/fish/generated_completions"} {
		err = errors.Join(err, os.MkdirAll(s.path(dir), 0o700))
	}
	for name, content := range map[string]string{
		"home/.config/reaper/config.toml": fmt.Sprintf(settings, s.socket(), "off"),
		measuringConfig:                   fmt.Sprintf(settings, s.socket(), "auto"),
		// Without this, zsh asks a new user how to be set up.
		"home/.zshrc": "",
	} {
		err = errors.Join(err, os.WriteFile(s.path(name), []byte(content), 0o600))
	}
	links := map[string]string{"reaper": program, standInName: program}
	for _, tool := range []string{"tmux", "sleep"} {
		if path, missing := exec.LookPath(tool); missing == nil { // the step that needs it says so
			links[tool] = path
		}
	}
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, s.path("bin", name)))
	}
	if err == nil {
		s.stderr, err = os.OpenFile(s.path("log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	return err
}

// remove ends the tmux server, which hangs up on all that runs in it, and deletes the folder.
func (s *sandbox) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	var failures []error
	if out, err := s.tmux(ctx, "display-message", "-p", "#{pid} #{pane_pid}"); err == nil {
		var started []proctree.Process
		for word := range strings.FieldsSeq(out + " " + strconv.Itoa(registeredPID(s.home()))) {
			pid, _ := strconv.Atoi(word)
			if p, err := proctree.Lookup(pid); err == nil {
				started = append(started, p)
			}
		}
		_, err := s.tmux(ctx, "kill-server")
		failures = append(failures, err)
		// A shell writes its history as it ends.
		for _, p := range started {
			failures = append(failures, p.Wait(ctx))
		}
	}
	if err := errors.Join(append(failures, s.stderr.Close(), os.RemoveAll(s.root))...); err != nil {
		return fmt.Errorf("clearing away %s: %w", s.root, err)
	}
	return nil
}

// command prepares a program that inherits nothing of the user's, and gets SIGTERM when ctx ends.
func (s *sandbox) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{
		"HOME=" + s.home(), "PATH=" + s.path("bin") + ":/usr/bin:/bin", "SHELL=" + s.shell, "LANG=" + locale, "TERM=xterm-256color",
		"TMPDIR=" + s.path("run"), "TMUX_TMPDIR=" + s.path("run"), "XDG_RUNTIME_DIR=" + s.path("run"), standInVariable + "=1",
		"REAPER_PANES_ONLY=1", // only a build for tests heeds it, and then looks for no orphans
	}
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = s.home(), s.stderr, stopTimeout
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// ask runs a command of reaper's, and reads its JSON whatever its exit code.
func ask[T any](ctx context.Context, s *sandbox, answer *T, args ...string) error {
	out, ended := s.command(ctx, s.path("bin", "reaper"), append(args, "--json")...).Output()
	if err := json.Unmarshal(out, answer); err != nil {
		return fmt.Errorf("reaper %s: %w", strings.Join(args, " "), errors.Join(ended, err))
	}
	return nil
}

func (s *sandbox) tmux(ctx context.Context, args ...string) (string, error) {
	cmd := s.command(ctx, s.path("bin", "tmux"), append([]string{"-u", "-S", s.socket(), "-f", os.DevNull}, args...)...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("tmux %s: %w: %s", args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimRight(string(out), " \n"), nil
}

func (s *sandbox) typeText(ctx context.Context, text string) error {
	_, err := s.tmux(ctx, "send-keys", "-l", text)
	return err
}

func (s *sandbox) enter(ctx context.Context) error {
	_, err := s.tmux(ctx, "send-keys", "Enter")
	return err
}

func (s *sandbox) submit(ctx context.Context, line string) error {
	return errors.Join(s.typeText(ctx, line), s.enter(ctx))
}

// screen returns what the pane shows, or "" if there is none.
func (s *sandbox) screen(ctx context.Context) string {
	text, _ := s.tmux(ctx, "capture-pane", "-p")
	return text
}

func (s *sandbox) log() string {
	text, _ := os.ReadFile(s.stderr.Name()) // a report without it is still of use
	return strings.TrimSpace(string(text))
}

func (s *sandbox) await(ctx context.Context, text string) error {
	return until(ctx, fmt.Sprintf("%q on the screen", text), func() bool { return strings.Contains(s.screen(ctx), text) })
}

// squeezed takes out the white space, where a shell may have broken a line.
func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func until(ctx context.Context, what string, condition func() bool) error {
	for !condition() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waited in vain for %s", what)
		case <-time.After(pollEvery):
		}
	}
	return nil
}
