// Package service installs the daemon under the user's service manager, systemd
// or launchd, and lets the daemon report to it.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/reaper/reaper/internal/plain"
)

const (
	// changeTimeout covers the old daemon finishing a park, and the new one starting.
	changeTimeout = 7 * time.Minute
	queryTimeout  = 10 * time.Second
	logLines      = 15
)

// LingerCommand keeps a user's services running after logout.
const LingerCommand = "loginctl enable-linger"

// ErrNoManager means that there is nothing to install into, as in a container.
var ErrNoManager = errors.New("no service manager was found")

// Manager is the user's service manager. Each method has a deadline of its own.
type Manager interface {
	// Name is "systemd" or "launchd".
	Name() string
	// Install installs or upgrades the service, starts it afresh and waits until
	// it is alive. If it does not come alive it is stopped, and the error ends
	// with the last lines of its log.
	Install(ctx context.Context, o Options) error
	// Uninstall stops the service and removes what Install wrote, if anything.
	// Settings and state stay.
	Uninstall(ctx context.Context) error
	Status(ctx context.Context) (Status, error)
	// Linger reports whether the service outlives the user's last login. It and
	// EnableLinger return errors.ErrUnsupported where there is no such choice.
	Linger(ctx context.Context) (bool, error)
	EnableLinger(ctx context.Context) error
}

// Status is what the manager knows of the service.
type Status struct {
	// Installed is set if the service starts at login.
	Installed bool
	Running   bool
	// State is a few words, such as "running" or "failed (exit code 2)".
	State string
	// Line is the daemon's own status line, where the manager keeps one.
	Line string
	// Path is the unit or property list, if there is one.
	Path string
	// LogCommand is a shell command that shows the log.
	LogCommand string
}

// Detect returns the user's service manager, or an error that wraps ErrNoManager.
func Detect() (Manager, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "darwin" {
		return detectLaunchd(home)
	}
	return detectSystemd(home)
}

// runner runs a program and returns what it printed.
type runner func(ctx context.Context, name string, args ...string) (string, error)

func runProgram(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	cmd.Stdin = os.Stdin // loginctl asks for a password only if this is a terminal
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %s (%w)", name, strings.Join(args, " "), strings.TrimSpace(stderr.String()), err)
	}
	return strings.TrimSpace(string(out)), nil
}

func startError(cause error, log string) error {
	lines := strings.FieldsFunc(log, func(r rune) bool { return r == '\n' })
	var tail strings.Builder
	if len(lines) > 0 {
		tail.WriteString("; its log ends:")
	}
	for _, line := range lines[max(0, len(lines)-logLines):] {
		tail.WriteString("\n  " + plain.Line(line))
	}
	return fmt.Errorf("the service is installed but did not start: %w%s", cause, tail.String())
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
