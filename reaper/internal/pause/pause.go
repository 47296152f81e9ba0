// Package pause holds processes still, and makes sure that they go on again.
//
// Each pause is first written to a journal and told to a guard: a second process,
// which undoes them all once its owner exits or falls silent. The journal is for
// when both are killed at once. Which process may be paused, and how, is for the
// caller to know.
package pause

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

// RenewEvery is how often Renew must be called while anything is paused.
const RenewEvery = 250 * time.Millisecond

// Pauser is for one goroutine at a time.
type Pauser struct {
	guardArgv []string
	journal   journal
	guard     *guard
	holds     []hold
	tracing   bool
}

// New returns a Pauser that keeps its journal at a path. guardArgv is a command that calls [Guard].
func New(journalPath string, guardArgv []string) *Pauser {
	return &Pauser{guardArgv: guardArgv, journal: journal{path: journalPath}}
}

// Recover lets go of whatever an earlier owner of the journal left paused.
func (p *Pauser) Recover() error { return p.journal.recover() }

// Prepare starts the guard, so that the first pause need not wait for that.
func (p *Pauser) Prepare() error {
	if p.guard != nil && len(p.holds) == 0 && !p.tracing && p.guard.expiring() {
		p.guard.end()
		p.guard = nil
	}
	if p.guard != nil {
		return nil
	}
	file, err := p.journal.open()
	if err != nil {
		return err
	}
	if p.guard, err = startGuard(p.guardArgv, file); err != nil {
		return fmt.Errorf("start the guard: %w", err)
	}
	return nil
}

// Freeze pauses the cgroup in a folder, with whatever it forks. No parent can tell.
func (p *Pauser) Freeze(dir string) error {
	if err := p.record(hold{Frozen: dir}); err != nil {
		return err
	}
	return setFrozen(dir, true)
}

// Trace pauses processes as a debugger does, and returns those that the kernel
// allowed it for. No parent can tell, and the pause cannot outlive the guard.
func (p *Pauser) Trace(ids []proctree.ID) ([]proctree.ID, error) {
	if len(ids) == 0 || !CanTrace() {
		return nil, nil
	}
	if err := p.Prepare(); err != nil {
		return nil, err
	}
	traced, err := p.guard.trace(ids)
	p.tracing = p.tracing || len(traced) > 0
	return traced, err
}

// Stop sends SIGSTOP. A parent can tell, unless it was stopped first.
func (p *Pauser) Stop(id proctree.ID) error {
	if err := p.record(hold{Stopped: id}); err != nil {
		return err
	}
	err := id.Signal(syscall.SIGSTOP)
	if err != nil {
		p.holds = p.holds[:len(p.holds)-1]
	}
	return err
}

func (p *Pauser) record(h hold) error {
	if err := p.Prepare(); err != nil {
		return err
	}
	if err := p.journal.add(h); err != nil {
		return err
	}
	if err := p.guard.send(message{Hold: h}); err != nil {
		return err
	}
	p.holds = append(p.holds, h)
	return nil
}

// Renew keeps the guard from letting go. After an error it has, and Release is due.
func (p *Pauser) Renew() error {
	if p.guard == nil {
		return nil
	}
	return p.guard.send(message{})
}

// Release lets everything go on, and ends the guard. With stayReady, the next guard
// is started first, while the machine is still quiet.
func (p *Pauser) Release(stayReady bool) error {
	holds, old := p.holds, p.guard
	p.holds, p.tracing, p.guard = nil, false, nil
	if stayReady {
		stayReady = p.Prepare() == nil // the next pause meets the same error, and reports it
	}
	err := undo(holds)
	if old != nil {
		old.end()
	}
	switch {
	case !stayReady:
		return errors.Join(err, p.journal.remove())
	case len(holds) > 0: // the build is running again, so the caller is not held up for nothing
		return errors.Join(err, p.journal.file.Truncate(0))
	}
	return err
}
