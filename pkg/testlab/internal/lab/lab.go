package lab

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// T is what a lab needs of a test. *testing.T and *testing.B have it, and [Run] supplies one.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Lab is one sealed world. Its methods may be called from several goroutines.
type Lab struct {
	Home     string // $HOME
	Dir      string // a git repository, where panes start
	Bin      string // the only folder on $PATH
	StateDir string // reaper's state folder
	Socket   string // the tmux server's
	API      *mockapi.Server
	// Timeout bounds every wait.
	Timeout time.Duration

	t            T
	root         string
	programs     programs
	server       *server
	serverPrefix []string
	hookServer   sync.Once

	mu        sync.Mutex
	env       []string
	config    map[string]map[string]any
	servers   []*server
	processes []*Process
	hooks     []*Hook
}

// Option changes how a lab is set up.
type Option func(*Lab)

// WithEnv adds NAME=value pairs to the environment of everything in the lab.
func WithEnv(pairs ...string) Option {
	return func(l *Lab) { l.env = append(l.env, pairs...) }
}

// WithServerUnder starts the tmux server through a command, such as one that puts it in a cgroup.
func WithServerUnder(command ...string) Option {
	return func(l *Lab) { l.serverPrefix = command }
}

// New sets up a lab, which lasts as long as t.
func New(t T, options ...Option) *Lab {
	t.Helper()
	l := &Lab{t: t, config: map[string]map[string]any{}}
	var err error
	// It is there to end a hang. A dozen scenarios share two cores, with real agents or the race detector.
	l.Timeout, err = time.ParseDuration(cmp.Or(os.Getenv("REAPER_LAB_TIMEOUT"), "2m"))
	l.check(err)
	if Real() {
		l.check(checkSealed())
	}
	l.programs, err = findPrograms()
	l.check(err)

	// Not $TMPDIR: on macOS that is too long for a socket's path.
	root, err := os.MkdirTemp("/tmp", "lab")
	l.check(err)
	l.root, err = filepath.EvalSymlinks(root)
	l.check(err)
	l.API = mockapi.Start()
	t.Cleanup(l.close)

	l.Home, l.Bin = filepath.Join(l.root, "home"), filepath.Join(l.root, "bin")
	l.StateDir = filepath.Join(l.Home, ".local", "state", "reaper")
	l.Socket = filepath.Join(l.root, "tmux.sock")
	l.env = l.baseEnv()
	for _, option := range options {
		option(l)
	}
	l.furnish()
	l.Dir = l.Repo("app")
	l.Set("survey.tmux_sockets", []string{l.Socket})
	l.Set("metrics.listen", "off")
	l.Set("pressure.source", "off")
	if Real() {
		// Claude Code runs git some thirty times as it starts, and may still be at it after a first turn.
		l.Set("survey.helpers", []string{"git -c core."})
	}
	l.server = l.newServer(l.Socket)
	l.server.start(l.serverPrefix...)
	return l
}

// Env returns the whole environment of the lab's programs.
func (l *Lab) Env() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.env)
}

// Setenv sets a variable for programs that the lab runs from now on, but not for panes.
func (l *Lab) Setenv(name, value string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.env = append(l.env, name+"="+value)
}

// WriteFile writes a file and its folders, and returns its path. A relative name starts at Home.
func (l *Lab) WriteFile(name, content string) string {
	l.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(l.Home, name)
	}
	l.check(os.MkdirAll(filepath.Dir(name), 0o700))
	l.check(os.WriteFile(name, []byte(content), 0o600))
	return name
}

// Until waits for a condition. what completes the sentence "timed out waiting for".
func (l *Lab) Until(what string, condition func() bool) {
	l.t.Helper()
	l.until(what, condition, l.describe)
}

func (l *Lab) until(what string, condition func() bool, describe func() string) {
	l.t.Helper()
	deadline := time.Now().Add(l.Timeout)
	for pause := 5 * time.Millisecond; !condition(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatalf("timed out after %v waiting for %s\n%s", l.Timeout, what, describe())
		}
		time.Sleep(pause)
	}
}

// describe shows what a person would look at after a failure.
func (l *Lab) describe() string {
	const most = 8
	var b strings.Builder
	list, _ := l.server.try("", "list-panes", "-a", "-F", "#{pane_id}") // no server, no panes
	ids := strings.Fields(list)
	for _, id := range ids[max(len(ids)-most, 0):] {
		b.WriteString(l.Pane(id).snapshot())
	}
	return b.String() + l.logs()
}

// logs returns what the last few programs wrote to standard error.
func (l *Lab) logs() string {
	const most = 3
	l.mu.Lock()
	defer l.mu.Unlock()
	var b strings.Builder
	for _, p := range l.processes[max(len(l.processes)-most, 0):] {
		if log := p.Log(); log != "" {
			fmt.Fprintf(&b, "--- %s\n%s", p.name, log)
		}
	}
	return b.String()
}

func (l *Lab) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("lab: %v", err)
	}
}
