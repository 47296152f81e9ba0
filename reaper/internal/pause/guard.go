package pause

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

const (
	// lease is how long the guard waits to hear from its owner.
	lease = 1500 * time.Millisecond
	// journalFD is where the guard finds the journal open.
	journalFD = 3
)

// message is what the guard is told. An empty one only renews the lease.
type message struct {
	Hold hold `json:"hold,omitzero"`
	// Trace is answered with those of its processes that are now traced.
	Trace []proctree.ID `json:"trace,omitempty"`
}

// Guard is the whole life of a guard process, which must exit once it returns:
// that is what ends its tracing. It reads its owner's messages from standard input.
func Guard() error {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	messages, traces := make(chan message), make(chan []proctree.ID, 1)
	go func() {
		defer close(messages)
		for in := json.NewDecoder(os.Stdin); ; {
			var m message
			if in.Decode(&m) != nil {
				return
			}
			messages <- m
		}
	}()
	// Attaching can block, and the lease must run out even so.
	go serveTraces(traces)

	var holds []hold
	var tick <-chan time.Time // an idle guard waits for ever
	// Silence is counted in ticks, so that a stall of the whole machine is not held against the owner.
	for listening, silence := true, time.Duration(0); listening && silence < lease; tick = time.After(RenewEvery) {
		var m message
		select {
		case m, listening = <-messages:
			silence = 0
		case <-tick:
			silence += RenewEvery
		case <-ended:
			listening = false
		}
		if m.Hold != (hold{}) {
			holds = append(holds, m.Hold)
		} else if m.Trace != nil {
			traces <- m.Trace
		}
	}
	// An owner that wakes now must not take a message for heard.
	err := errors.Join(os.Stdin.Close(), undo(holds))
	return errors.Join(err, os.NewFile(journalFD, "journal").Truncate(0))
}

func serveTraces(requests <-chan []proctree.ID) {
	runtime.LockOSThread() // a tracer is a thread
	for ids := range requests {
		traced := []proctree.ID{}
		for _, id := range ids {
			if trace(id) == nil {
				traced = append(traced, id)
			}
		}
		_ = json.NewEncoder(os.Stdout).Encode(traced) // an owner that has gone needs no answer
	}
}

// guard is the owner's end of a guard process.
type guard struct {
	process *exec.Cmd
	in, out *os.File
	told    time.Time
	// broken is set once a message may have been missed.
	broken error
}

func startGuard(argv []string, journal *os.File) (*guard, error) {
	theirIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer theirOut.Close()

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.ExtraFiles, cmd.Dir = theirIn, theirOut, []*os.File{journal}, "/"
	// Out of reach of Ctrl-Z, and of a signal to the owner's whole group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	return &guard{process: cmd, in: in, out: out}, nil
}

func (g *guard) send(m message) error {
	if g.told = time.Now(); g.broken == nil {
		g.check(errors.Join(g.in.SetWriteDeadline(time.Now().Add(RenewEvery)), json.NewEncoder(g.in).Encode(m)))
	}
	return g.broken
}

func (g *guard) trace(ids []proctree.ID) (traced []proctree.ID, err error) {
	if g.send(message{Trace: ids}) == nil {
		g.check(errors.Join(g.out.SetReadDeadline(time.Now().Add(lease-RenewEvery)), json.NewDecoder(g.out).Decode(&traced)))
	}
	return traced, g.broken
}

// expiring reports whether a lease was begun, and has not been kept up.
func (g *guard) expiring() bool { return !g.told.IsZero() && time.Since(g.told) > lease/2 }

func (g *guard) check(err error) {
	if err != nil {
		g.broken = fmt.Errorf("the guard does not answer: %w", err)
	}
}

// end kills the guard, whose work its owner has done, and returns once its tracing is over.
func (g *guard) end() {
	_ = g.process.Process.Kill() // it may have gone by itself
	_ = g.process.Wait()
	_, _ = g.in.Close(), g.out.Close()
}
