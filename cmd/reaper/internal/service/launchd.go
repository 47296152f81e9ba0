package service

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"text/template"
	"time"

	contrib "github.com/reaper/reaper/contrib/launchd"
	"github.com/reaper/reaper/internal/bounded"
)

const (
	label             = "reaper"
	launchdPause      = 250 * time.Millisecond
	bootstrapAttempts = 8
	// startupTime is how long a new daemon must last to count as alive. launchd has
	// no notion of readiness, and starts one that fails again only much later.
	startupTime = 3 * time.Second
)

// domain is where launchd keeps a user's jobs.
type domain struct {
	name string
	// sessionTypes are those that may load a job which was installed there.
	sessionTypes []string
}

func (d domain) job() string { return d.name + "/" + label }

// launchd drives launchctl by its exit codes alone: its text is declared unstable.
type launchd struct {
	plist, log string
	// desktop exists while the user is logged in at the screen; background also over SSH.
	desktop, background domain
	run                 runner
}

func detectLaunchd(home string) (Manager, error) {
	if _, err := exec.LookPath("launchctl"); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoManager, err)
	}
	return newLaunchd(home, os.Getuid(), runProgram), nil
}

func newLaunchd(home string, uid int, run runner) *launchd {
	return &launchd{
		plist:   filepath.Join(home, "Library/LaunchAgents", label+".plist"),
		log:     filepath.Join(home, "Library/Logs/reaper/reaper.log"),
		desktop: domain{fmt.Sprint("gui/", uid), []string{"Aqua"}},
		// After a reboot only a login at the screen loads agents, and it refuses one that lacks Aqua.
		background: domain{fmt.Sprint("user/", uid), []string{"Aqua", "Background"}},
		run:        run,
	}
}

func (*launchd) Name() string { return "launchd" }

func (l *launchd) launchctl(ctx context.Context, args ...string) error {
	_, err := l.run(ctx, "launchctl", args...)
	return err
}

// has reports whether launchd knows a domain or a job.
func (l *launchd) has(ctx context.Context, target string) bool {
	return l.launchctl(ctx, "print", target) == nil
}

// running sends a signal that the daemon ignores; that fails if the job has no process.
// It goes by its number, since launchctl does not say which names it knows.
func (l *launchd) running(ctx context.Context, d domain) bool {
	return l.launchctl(ctx, "kill", strconv.Itoa(int(syscall.SIGWINCH)), d.job()) == nil
}

func (l *launchd) Install(ctx context.Context, o Options) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	c, err := o.command()
	if err != nil {
		return err
	}
	d := l.desktop
	if !l.has(ctx, d.name) {
		d = l.background
	}
	if err := l.writePlist(c, d); err != nil {
		return fmt.Errorf("write %s: %w", l.plist, err)
	}
	if err := l.unload(ctx); err != nil {
		return err
	}
	earlier, _ := bounded.ReadFile(l.log, bounded.Small) // there is none the first time
	if err := l.start(ctx, d); err != nil {
		// Left to retry, it could begin to park long after the user was told that it failed.
		err = errors.Join(err, l.unload(ctx))
		log, _ := bounded.ReadFile(l.log, bounded.Small)
		return startError(err, strings.TrimPrefix(string(log), string(earlier)))
	}
	return nil
}

func (l *launchd) writePlist(c command, d domain) error {
	// launchd ends a job without a word if it cannot open its log.
	if err := os.MkdirAll(filepath.Dir(l.log), 0o700); err != nil {
		return err
	}
	plist, err := template.New(label).Funcs(template.FuncMap{"xml": html.EscapeString}).Parse(contrib.Plist)
	if err != nil {
		return err
	}
	var text strings.Builder
	err = plist.Execute(&text, struct {
		Argv         []string
		Env          []variable
		Log          string
		SessionTypes []string
	}{append(c.Argv, "--log-file", l.log), c.Env, l.log, d.sessionTypes})
	if err != nil {
		return err
	}
	return writeFile(l.plist, text.String())
}

func (l *launchd) start(ctx context.Context, d domain) error {
	// A "launchctl disable" outlives reboots and reinstalls.
	if err := l.launchctl(ctx, "enable", d.job()); err != nil {
		return err
	}
	// bootstrap fails for a moment after the old job has gone.
	for attempt := 1; ; attempt++ {
		err := l.launchctl(ctx, "bootstrap", d.name, l.plist)
		if err == nil {
			break
		}
		if attempt == bootstrapAttempts || pause(ctx, launchdPause) != nil {
			return err
		}
	}
	if err := pause(ctx, startupTime); err != nil {
		return err
	}
	if !l.running(ctx, d) {
		return fmt.Errorf("it was not running after %v", startupTime)
	}
	return nil
}

// unload stops the job, in whichever domain it is, and waits until it has gone.
func (l *launchd) unload(ctx context.Context) error {
	for _, d := range []domain{l.desktop, l.background} {
		if !l.has(ctx, d.job()) {
			continue
		}
		// bootout also fails for a job that is merely slow to stop.
		refusal := l.launchctl(ctx, "bootout", d.job())
		for l.has(ctx, d.job()) {
			if pause(ctx, launchdPause) != nil {
				break
			}
		}
		if ctx.Err() != nil {
			return fmt.Errorf("stop %s: %w", d.job(), errors.Join(ctx.Err(), refusal))
		}
	}
	return ctx.Err()
}

func (l *launchd) Uninstall(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	// Without a file here, a job by our name was installed from another home.
	if _, err := os.Lstat(l.plist); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err := l.unload(ctx); err != nil {
		return err
	}
	return removeFile(l.plist)
}

func (l *launchd) Status(ctx context.Context) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	status := Status{State: "not installed", LogCommand: "tail ~/Library/Logs/reaper/reaper.log"}
	if _, err := os.Lstat(l.plist); errors.Is(err, os.ErrNotExist) {
		return status, nil
	}
	status.Installed, status.Path, status.State = true, l.plist, "stopped"
	if l.running(ctx, l.desktop) || l.running(ctx, l.background) {
		status.Running, status.State = true, "running"
	}
	return status, ctx.Err()
}

func (*launchd) Linger(context.Context) (bool, error) { return false, errors.ErrUnsupported }
func (*launchd) EnableLinger(context.Context) error   { return errors.ErrUnsupported }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
