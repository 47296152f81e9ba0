package lab

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Grower is an agent with a child whose memory grows on demand, as a build's
// does. The child keeps it from being parked.
type Grower struct {
	*Agent
	pipe *os.File
}

// Grower starts one.
func (l *Lab) Grower() *Grower {
	l.t.Helper()
	path, pipe := l.Pipe()
	// tail must keep all of a line that never ends.
	pane := l.Open(Window{Command: []string{"sh", "-c", `tail -n 1 "$0" & exec claude`, path}})
	g := &Grower{l.AgentIn(pane), pipe}
	g.Become(Idle)
	return g
}

// Grow returns once the child holds about so many bytes more.
func (g *Grower) Grow(bytes int64) {
	g.lab.t.Helper()
	_, err := g.pipe.Write(make([]byte, bytes))
	g.lab.check(err)
}

// Pipe makes a named pipe, and opens both its ends.
func (l *Lab) Pipe() (path string, pipe *os.File) {
	l.t.Helper()
	path = filepath.Join(l.root, rand.Text()+".fifo")
	l.check(syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	l.check(err)
	l.t.Cleanup(func() { l.check(pipe.Close()) })
	return path, pipe
}

// SetBudget sets a budget that leaves the live sessions so much headroom, which may be negative.
func (l *Lab) SetBudget(headroom int64) {
	l.t.Helper()
	for _, s := range l.List().Sessions {
		headroom += s.MemoryBytes
	}
	l.Set("pressure.budget", fmt.Sprint(headroom>>10, "KiB"))
}

// Budget returns the budget's scope.
func (s Status) Budget() Scope {
	if i := slices.IndexFunc(s.Scopes, func(s Scope) bool { return s.Kind == "budget" }); i >= 0 {
		return s.Scopes[i]
	}
	return Scope{}
}

// CountSurveys returns a function that tells how often the server's panes have
// been listed from now on. A survey does that once, and so does [Pane.Exists].
func (l *Lab) CountSurveys() func() int {
	l.t.Helper()
	l.Tmux("set-option", "-g", "@listings", "0")
	l.Tmux("set-hook", "-g", "after-list-panes", `set-option -gF @listings "#{e|+:#{@listings},1}"`)
	return func() int {
		l.t.Helper()
		count, err := strconv.Atoi(l.Tmux("show-options", "-gv", "@listings"))
		l.check(err)
		return count
	}
}

// Metric returns the value of one series, written as the daemon writes it, or 0 if there is none.
func (p *Process) Metric(series string) float64 {
	p.lab.t.Helper()
	for line := range strings.Lines(p.Exposition()) {
		if text, found := strings.CutPrefix(line, series+" "); found {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			p.lab.check(err)
			return value
		}
	}
	return 0
}
