package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/pkg/worktree"
	"github.com/reaper/reaper/reaper/internal/daemon"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Reaper is one run of the daemon, or of a command.
type Reaper struct {
	World *world.World
	// Err is what it returned, once Done.
	Err  error
	Done bool

	m       *Machine
	name    string
	process *process
	daemon  bool
	// Stop is its SIGTERM.
	Stop context.CancelFunc
	// dead is set once it has crashed. Its goroutines run down, and every call of theirs fails.
	dead        bool
	pausedUntil time.Time
	lastReading time.Time
	// guardKilled leaves what it has paused to the next daemon, should it crash.
	guardKilled bool
	// looked is when it last asked each terminal for keys that wait.
	looked map[*pane]time.Time
}

var errDead = errors.New("this reaper has crashed")

// Start runs a command as a process of its own.
func (m *Machine) Start(name string, run func(context.Context, *world.World) error) *Reaper {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &Reaper{m: m, name: fmt.Sprintf("%s#%d", name, len(m.reapers)), daemon: name == "daemon", looked: map[*pane]time.Time{}}
	r.process = m.spawn("reaper", nil, nil)
	m.reapers = append(m.reapers, r)
	env := m.env
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message", SkipLineEnding: true})
	r.World = world.World{
		Terminal: terminal{r}, Processes: kernel{r}, Memory: kernel{r}, Store: store{r}, Projects: projects{r}, Growers: growers{r},
		Environments: environments{r}, Command: func([][]string) []string { return []string{"reaper"} },
		Agents: []agent.Agent{fakeAgent{r}}, Getenv: func(name string) string { return env[name] },
		Log: zap.New(zapcore.NewCore(encoder, zapcore.AddSync(logger{r}), zap.InfoLevel)).Sugar(),
	}.With(m.Settings)

	ctx, cancel := context.WithCancel(m.ctx)
	r.Stop = cancel
	m.say(r.name, "starts")
	m.running.Go(func() {
		defer cancel()
		err := run(ctx, r.World)
		m.Do(func() {
			if r.Err, r.Done = err, true; !r.dead {
				m.say(r.name, "ends: %v", cmp.Or(err, errors.New("ok")))
				r.checkLetGo()
				r.end()
			}
		})
	})
	return r
}

// Run is Start, and waits for the command's end.
func (m *Machine) Run(name string, run func(context.Context, *world.World) error) error {
	r := m.Start(name, run)
	m.Until(time.Hour, func() bool { return r.Done })
	return r.Err
}

// Daemon starts the daemon.
func (m *Machine) Daemon(dryRun bool) *Reaper {
	return m.Start("daemon", func(ctx context.Context, w *world.World) error {
		return daemon.Run(ctx, w, daemon.Options{
			DryRun: dryRun, Metrics: metrics.New("sim"), Serving: func() string { return "" }, Supervisor: unsupervised{},
			BrakeGuard: []string{"guard"},
		})
	})
}

type unsupervised struct{}

func (unsupervised) Ready()        {}
func (unsupervised) Progress()     {}
func (unsupervised) Status(string) {}

type logger struct{ r *Reaper }

func (l logger) Write(line []byte) (int, error) {
	l.r.m.Do(func() {
		if !l.r.dead {
			l.r.m.say(l.r.name, "logs %q", line)
		}
	})
	return len(line), nil
}

func (r *Reaper) crash() {
	if !r.dead {
		r.m.say(r.name, "CRASHES")
		r.end()
	}
}

func (r *Reaper) end() {
	r.dead = true
	r.Stop()
	r.m.exit(r.process)
	maps.DeleteFunc(r.m.disk.locks, func(_ string, holder *Reaper) bool { return holder == r })
}

func (r *Reaper) suspend(d time.Duration) {
	r.m.say(r.name, "is suspended for %v", d.Round(time.Second))
	r.pausedUntil = time.Now().Add(d)
}

// call is how every outside call begins: it takes its time, and then runs do with
// the machine's lock held.
func (r *Reaper) call(what string, do func(dice) error) (err error) {
	m := r.m
	d := m.dice(r.name, what)
	for wait := d.upTo(2 * time.Millisecond); wait > 0; {
		time.Sleep(wait)
		m.mu.Lock()
		if i := slices.IndexFunc(m.hooks, func(h *hook) bool { return strings.HasPrefix(what, h.call) }); i >= 0 && !r.dead {
			h := m.hooks[i]
			m.hooks = slices.Delete(m.hooks, i, i+1)
			h.do(r)
		}
		if !r.daemon && !r.dead && d.chance(m.faults.Suspend) {
			r.suspend(d.upTo(40 * time.Second))
		}
		switch wait = time.Until(r.pausedUntil); {
		case r.dead:
			wait, err = 0, errDead
		case wait > 0:
			wait += d.upTo(time.Millisecond)
		default:
			err = do(d)
		}
		m.mu.Unlock()
	}
	return err
}

// ask is call for one that cannot fail. A reaper that has crashed gets the zero value.
func ask[T any](r *Reaper, what string, do func() T) (answer T) {
	_ = r.call(what, func(dice) error {
		answer = do()
		return nil
	})
	return answer
}

// fetch is call for one that has an answer.
func fetch[T any](r *Reaper, what string, do func() (T, error)) (answer T, err error) {
	err = r.call(what, func(dice) (err error) {
		answer, err = do()
		return err
	})
	return answer, err
}

// mayCrash runs do, unless reaper crashes just before it, and may crash just after.
func (r *Reaper) mayCrash(d dice, do func() error) (err error) {
	crashes, before := d.chance(r.m.faults.Crash), d.chance(0.5)
	if !crashes || !before {
		err = do()
	}
	if crashes {
		r.crash()
		return errDead
	}
	return err
}

// projects is a machine without git, whose Drover has no objection.
type projects struct{ *Reaper }

func (p projects) HasDrover() (installed bool) {
	p.m.Do(func() { installed = p.m.droverDelay > 0 })
	return installed
}

func (p projects) Drover(ctx context.Context, id string) (veto string) {
	if world.Sleep(ctx, ask(p.Reaper, "drover "+id, func() time.Duration { return p.m.droverDelay })) != nil {
		return "Drover gave no answer"
	}
	return ""
}

// Stat finds every folder, and no file.
func (projects) Stat(path string) (fs.FileInfo, error) {
	if path == "" {
		return nil, fs.ErrNotExist
	}
	return nil, nil
}

func (projects) Root(context.Context, string) string { return "" }

func (projects) Inspect(context.Context, string) (worktree.State, error) {
	return worktree.State{}, nil
}

func (projects) PullRequest(context.Context, string) (*worktree.PullRequest, error) {
	return nil, errNoGit
}

func (projects) Hold(context.Context, string, []worktree.Holder) ([]string, error) {
	return nil, errNoGit
}

func (projects) Clean(context.Context, string, []string) (worktree.Cleaning, error) {
	return worktree.Cleaning{}, errNoGit
}

func (projects) PlanClean(context.Context, string, []string) (worktree.Cleaning, error) {
	return worktree.Cleaning{}, errNoGit
}

var errNoGit = errors.New("there is no git here")
