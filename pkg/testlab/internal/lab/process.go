package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a program running in the lab, outside tmux.
type Process struct {
	PID int

	lab            *Lab
	name           string
	cmd            *exec.Cmd
	stdout, stderr buffer
	exited         chan struct{}
}

// Result is how a program ended.
type Result struct {
	// Code is the exit code, or 128 plus the signal that ended it.
	Code           int
	Stdout, Stderr string

	lab  *Lab
	name string
}

// Command prepares a program from the lab's PATH, to run in Home with the lab's environment.
func (l *Lab) Command(name string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(name) {
		name = filepath.Join(l.Bin, name)
	}
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Dir = l.Env(), l.Home
	return cmd
}

// Run runs a program to its end.
func (l *Lab) Run(name string, args ...string) Result {
	l.t.Helper()
	return l.Start(l.Command(name, args...)).Wait()
}

// RunWithInput is Run with text on standard input.
func (l *Lab) RunWithInput(input, name string, args ...string) Result {
	l.t.Helper()
	cmd := l.Command(name, args...)
	cmd.Stdin = strings.NewReader(input)
	return l.Start(cmd).Wait()
}

// Start starts what [Lab.Command] prepared, and collects its output.
func (l *Lab) Start(cmd *exec.Cmd) *Process {
	l.t.Helper()
	p := &Process{lab: l, name: filepath.Base(cmd.Path) + " " + Quote(cmd.Args[1:]...), cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	cmd.WaitDelay = 5 * time.Second                      // a child that it leaves behind may hold the pipes
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the developer's terminal
	l.check(cmd.Start())
	p.PID = cmd.Process.Pid
	go func() {
		_ = cmd.Wait() // Wait reads the state
		close(p.exited)
	}()

	l.mu.Lock()
	defer l.mu.Unlock()
	silent := func(old *Process) bool { return !old.Running() && old.Log() == "" }
	l.processes = append(slices.DeleteFunc(l.processes, silent), p)
	return p
}

// Running reports whether the program has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the program to end.
func (p *Process) Wait() Result {
	p.lab.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * p.lab.Timeout): // reaper may spend one whole timeout of its own
		p.lab.t.Fatalf("timed out waiting for %s to end\n%s", p.name, p.lab.describe())
	}
	r := Result{Code: p.cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.Log(), lab: p.lab, name: p.name}
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		r.Code = 128 + int(status.Signal())
	}
	return r
}

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Stop sends SIGTERM and waits.
func (p *Process) Stop() Result {
	p.lab.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Log returns what the program has written to standard error so far.
func (p *Process) Log() string { return p.stderr.String() }

// WaitLog waits for text in the log.
func (p *Process) WaitLog(text string) {
	p.lab.t.Helper()
	p.lab.Until(fmt.Sprintf("%s to log %q", p.name, text), func() bool { return strings.Contains(p.Log(), text) })
}

// WantCode fails unless the program ended with this code.
func (r Result) WantCode(code int) Result {
	r.lab.t.Helper()
	if r.Code != code {
		r.fail("exit code %d, want %d", r.Code, code)
	}
	return r
}

func (r Result) fail(format string, args ...any) {
	r.lab.t.Helper()
	r.lab.t.Fatalf("%s: %s\n--- standard output\n%s\n%s", r.name, fmt.Sprintf(format, args...), r.Stdout, r.lab.describe())
}

// buffer can be read while it is written.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
