package lab

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// Steps are the names of the pipeline's steps, in order. Not every park passes them all.
var Steps = []string{"chosen", "recorded", "held", "pasted", "sent", "exited", "helpers-ended", "shell", "typed", "painted", "done"}

// AnyStep stands for every step in [Lab.At].
const AnyStep = "*"

// Step is a point in the park pipeline at which reaper is being held.
type Step struct {
	Name string
	Pane *Pane
	// PID is reaper's.
	PID int
}

// Kill ends reaper on the spot, with SIGKILL.
func (s Step) Kill() {
	l := s.Pane.server.lab
	l.t.Helper()
	l.check(syscall.Kill(s.PID, syscall.SIGKILL))
	l.Until("reaper to die", func() bool { return !Alive(s.PID) })
}

// Hook is a callback set by [Lab.At].
type Hook struct {
	lab      *Lab
	step     string
	callback func(Step)
	calls    atomic.Int64
}

// At calls back whenever reaper reaches one of [Steps], for any pane, and holds
// reaper there until the callback returns. The callback runs on a goroutine of
// its own, beside those for other panes. It binds every reaper that the lab
// starts, from the first At on, and fails the test if it is never called.
func (l *Lab) At(step string, callback func(Step)) *Hook {
	l.t.Helper()
	h := &Hook{lab: l, step: step, callback: callback}
	l.hookServer.Do(l.serveHooks)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hooks = append(l.hooks, h)
	return h
}

// Calls returns how many times the callback has been entered.
func (h *Hook) Calls() int { return int(h.calls.Load()) }

// Remove ends the calls, and excuses a hook that had none. The callback itself may call it.
func (h *Hook) Remove() {
	h.lab.mu.Lock()
	defer h.lab.mu.Unlock()
	h.lab.hooks = slices.DeleteFunc(h.lab.hooks, func(other *Hook) bool { return other == h })
}

func (l *Lab) currentHooks() []*Hook {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.hooks)
}

func (l *Lab) serveHooks() {
	l.t.Helper()
	listener, err := net.Listen("unix", filepath.Join(l.root, "hook.sock"))
	l.check(err)
	l.Setenv("REAPER_HOOK", l.programs.hook)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { l.serveStep(conn) })
		}
	})
	l.t.Cleanup(func() {
		l.check(listener.Close())
		running.Wait()
		for _, h := range l.currentHooks() {
			if h.Calls() == 0 {
				l.t.Fatalf("reaper never reached the step %q", h.step)
			}
		}
	})
}

func (l *Lab) serveStep(conn net.Conn) {
	defer conn.Close()
	step := Step{Pane: l.Pane("")}
	if _, err := fmt.Fscanf(conn, "%q %q %d\n", &step.Name, &step.Pane.ID, &step.PID); err != nil {
		return // it was killed before it had spoken
	}
	for _, h := range l.currentHooks() {
		if h.step == step.Name || h.step == AnyStep {
			h.calls.Add(1)
			h.callback(step)
		}
	}
}
