// Package selftest parks and resumes a stand-in for an agent, to show whether reaper
// works on this machine. It runs the installed program as a user would, in a tmux
// server and a home of its own, and touches none of the user's sessions or files.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

const (
	// stepTimeout is more than a park may take before reaper itself gives up and says why.
	stepTimeout = time.Minute
	// serverLifetime ends the tmux server of a test that was killed.
	serverLifetime = 15 * time.Minute
)

// Options say what is tested.
type Options struct {
	// Program is the path of reaper, and Version its version.
	Program, Version string
	// Shell is the path of the user's shell.
	Shell string
}

// Report is what the test found.
type Report struct {
	Checks []reaper.Finding `json:"checks"`
	// Screen and Log are the pane and what reaper wrote to standard error, after a failure.
	Screen string `json:"screen,omitempty"`
	Log    string `json:"log,omitempty"`
}

// Failed reports whether any check did.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Checks, func(f reaper.Finding) bool { return f.Health == reaper.Broken })
}

// trial is one run. Each step goes on from where the last one ended.
type trial struct {
	*sandbox
	session proctree.Process
}

// Run takes the steps until one fails. Its error is a failure to set up or to clear away.
func Run(ctx context.Context, options Options) (report Report, err error) {
	box, err := newSandbox(options)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, box.remove(context.WithoutCancel(ctx))) }()

	report.Checks = []reaper.Finding{{Check: "reaper", Health: reaper.Healthy, Detail: options.Version + ", " + runtime.Version()}}
	t := &trial{sandbox: box}
	for _, step := range []struct {
		name string
		take func(context.Context) (string, error)
	}{
		{"system", describeSystem},
		{"tmux", t.startTmux},
		{"shell", t.startShell},
		{"find", t.find},
		{"memory", t.readMemory},
		{"spare a draft", t.spareDraft},
		{"spare a child", t.spareChild},
		{"park", t.park},
		{"resume", t.resume},
		{"daemon", t.parkByDaemon},
		{"wake", t.wake},
	} {
		limited, cancel := context.WithTimeout(ctx, stepTimeout)
		detail, failure := step.take(limited)
		cancel()
		if ctx.Err() != nil {
			return report, errors.New("the self-test was interrupted")
		}
		if failure != nil {
			report.Checks = append(report.Checks, reaper.Finding{Check: step.name, Health: reaper.Broken, Detail: failure.Error()})
			report.Screen, report.Log = box.screen(ctx), box.log()
			break
		}
		report.Checks = append(report.Checks, reaper.Finding{Check: step.name, Health: reaper.Healthy, Detail: detail})
	}
	return report, nil
}

// describeSystem leaves out the machine's name.
func describeSystem(context.Context) (string, error) {
	var system unix.Utsname
	err := unix.Uname(&system)
	return fmt.Sprintf("%s %s, %s, %s", unix.ByteSliceToString(system.Sysname[:]), unix.ByteSliceToString(system.Release[:]),
		runtime.GOARCH, units.Count(runtime.NumCPU(), "CPU")), err
}

func (t *trial) startTmux(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("tmux"); err != nil {
		return "", errors.New("tmux is not installed, or not on PATH")
	}
	// Not a login shell, whose system-wide profile would put the user's programs on PATH.
	if _, err := t.tmux(ctx, "new-session", "-d", "-x", "100", "-y", "30", "-c", t.home(), t.shell, "-i",
		";", "run-shell", "-b", "-C", "-d", fmt.Sprint(serverLifetime.Seconds()), "kill-server"); err != nil {
		return "", err
	}
	return t.tmux(ctx, "display-message", "-p", "version #{version}")
}

func (t *trial) startShell(ctx context.Context) (string, error) {
	return t.shell + ", without your start-up files", until(ctx, "a prompt", func() bool {
		column, err := t.tmux(ctx, "display-message", "-p", "#{cursor_x}")
		return err == nil && column != "0"
	})
}

func (t *trial) find(ctx context.Context) (string, error) {
	// By its whole path, so that no real agent can be started in its place.
	if err := errors.Join(t.submit(ctx, t.path("bin", standInName)), t.awaitStandIn(ctx)); err != nil {
		return "", err
	}
	if err := t.say(ctx, "hello"); err != nil {
		return "", err
	}
	s, err := t.pass(ctx, "list")
	switch {
	case err != nil:
		return "", err
	case len(s.Skip) > 0:
		return "", fmt.Errorf("an idle session would be left running: %v", s.Skip)
	case s.Memory <= 0:
		return "", errors.New("the session's memory could not be read")
	}
	return "an idle stand-in, which holds " + units.Size(s.Memory), nil
}

// readMemory is the one step that looks at the machine's memory, so no other depends on how much is free.
func (t *trial) readMemory(ctx context.Context) (string, error) {
	var status struct {
		Scopes []struct{ Kind, Level string }
	}
	if err := ask(ctx, t.sandbox, &status, "--config", t.path(measuringConfig), "status"); err != nil {
		return "", err
	}
	if len(status.Scopes) == 0 {
		return "", errors.New("nothing is measured")
	}
	levels := make([]string, len(status.Scopes))
	for i, scope := range status.Scopes {
		levels[i] = scope.Kind + " " + scope.Level
	}
	return strings.Join(levels, ", "), nil
}

func (t *trial) spareDraft(ctx context.Context) (string, error) {
	const draft = "half a thought"
	if err := errors.Join(t.typeText(ctx, draft), t.await(ctx, draft)); err != nil {
		return "", err
	}
	if err := t.wantSpared(ctx, agent.Draft); err != nil {
		return "", err
	}
	return "left running, with its unsent text", errors.Join(t.enter(ctx), t.await(ctx, heard(draft)))
}

func (t *trial) spareChild(ctx context.Context) (string, error) {
	if err := t.say(ctx, startWork); err != nil {
		return "", err
	}
	if err := t.wantSpared(ctx, agent.Child); err != nil {
		return "", err
	}
	return "left running, while a command ran under it", t.say(ctx, stopWork)
}

func (t *trial) park(ctx context.Context) (string, error) {
	began := time.Now()
	s, err := t.pass(ctx, "park-now")
	if err != nil {
		return "", err
	}
	if s.Result != "parked" || t.session.Alive() {
		return "", fmt.Errorf("the result is %q, with the reasons %v", s.Result, s.Skip)
	}
	return fmt.Sprintf("exited in %.1f s, and its command is typed", time.Since(began).Seconds()), t.awaitCommand(ctx)
}

func (t *trial) resume(ctx context.Context) (string, error) {
	if err := t.enter(ctx); err != nil {
		return "", err
	}
	return "Enter brought the conversation back", t.wantResumed(ctx, "again")
}

func (t *trial) parkByDaemon(ctx context.Context) (string, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	daemon := t.command(running, t.path("bin", "reaper"), "run")
	if err := daemon.Start(); err != nil {
		return "", err
	}
	err := until(ctx, "the daemon to park it", func() bool { return !t.session.Alive() })
	if err == nil {
		err = t.awaitCommand(ctx)
	}
	stop()
	if ended := daemon.Wait(); !daemon.ProcessState.Success() {
		err = errors.Join(err, fmt.Errorf("the daemon did not stop cleanly: %w", ended))
	}
	return "parked it by its idle time", err
}

func (t *trial) wake(ctx context.Context) (string, error) {
	if err := t.command(ctx, t.path("bin", "reaper"), "wake", conversationID).Run(); err != nil {
		return "", fmt.Errorf("reaper wake: %w", err)
	}
	return "reaper wake brought the conversation back", t.wantResumed(ctx, "once more")
}

// listed is the stand-in as "list" and "park-now" report it.
type listed struct {
	Memory int64 `json:"memory_bytes"`
	Skip   []agent.Skip
	Result string
}

func (t *trial) pass(ctx context.Context, command string) (listed, error) {
	var report struct{ Sessions []listed }
	if err := ask(ctx, t.sandbox, &report, command, "--idle", "0"); err != nil {
		return listed{}, err
	}
	if len(report.Sessions) != 1 {
		return listed{}, fmt.Errorf("reaper %s finds %s, and there is one", command, units.Count(len(report.Sessions), "session"))
	}
	return report.Sessions[0], nil
}

func (t *trial) wantSpared(ctx context.Context, reason agent.Code) error {
	s, err := t.pass(ctx, "park-now")
	if err == nil && (!t.session.Alive() || !agent.Skips(s.Skip).Has(reason)) {
		return fmt.Errorf("it was not left running as %q: the result is %q, with the reasons %v", reason, s.Result, s.Skip)
	}
	return err
}

// wantResumed wants a new stand-in that has the conversation, and a record that says so.
func (t *trial) wantResumed(ctx context.Context, prompt string) error {
	if err := t.awaitStandIn(ctx); err != nil {
		return err
	}
	if err := errors.Join(t.say(ctx, prompt), t.await(ctx, heard(prompt)+remembering("hello"))); err != nil {
		return err
	}
	var status struct{ Parked []struct{ State shelf.State } }
	return until(ctx, "its record to say that it was resumed", func() bool {
		return ask(ctx, t.sandbox, &status, "status") == nil && len(status.Parked) == 1 && status.Parked[0].State == shelf.Resumed
	})
}

// awaitStandIn waits for one that has registered and is ready for keys.
func (t *trial) awaitStandIn(ctx context.Context) error {
	return until(ctx, "the stand-in to start", func() bool {
		p, err := proctree.Lookup(registeredPID(t.home()))
		if err == nil {
			t.session = p
		}
		return err == nil
	})
}

func (t *trial) say(ctx context.Context, prompt string) error {
	return errors.Join(t.submit(ctx, prompt), t.await(ctx, heard(prompt)))
}

func (t *trial) awaitCommand(ctx context.Context) error {
	return until(ctx, "the resume command at the prompt", func() bool {
		screen := squeezed(t.screen(ctx))
		return strings.Contains(screen, squeezed("press Enter to resume")) && strings.HasSuffix(screen, conversationID)
	})
}
