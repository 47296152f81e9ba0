package brake

import (
	"errors"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/world"
)

// stopWait is how long a parent may take to stop. Its children are left running otherwise.
const stopWait = 100 * time.Millisecond

// ninja gives each command a process group, which in any other parent means job control.
const ninja = "ninja"

// relays stop themselves when their child does, and so pass the news on to a shell.
var relays = []string{"sudo", "sudo-rs", "doas", "su", "runuser", "nsenter", "unshare", "script", "login"}

// holder pauses jobs in ways that nothing notices.
type holder struct {
	machine world.Growers
	pauser  world.Pauser
	table   *proctree.Table
	// held is the processes that are paused. The holder adds to it.
	held map[proctree.ID]Method
}

// hold pauses what it can of a job, and returns how it paused a grower, or "".
func (h holder) hold(j job) (Method, error) {
	running := func() []proctree.Process {
		return slices.DeleteFunc(slices.Clone(j.processes), func(p proctree.Process) bool { return h.held[p.ID] != "" })
	}
	for _, attempt := range []func(job, []proctree.Process) error{h.freeze, h.trace, h.stop} {
		if rest := running(); len(rest) > 0 {
			if err := attempt(j, rest); err != nil {
				return "", err
			}
		}
	}
	for _, p := range j.growers {
		if method := h.held[p.ID]; method != "" {
			return method, nil
		}
	}
	return "", nil
}

// freeze pauses the whole pane, if that is waiting for the job and holds nothing else of note.
func (h holder) freeze(j job, running []proctree.Process) error {
	if j.besideAgent || !h.inForeground(j) {
		return nil
	}
	dir, pids := h.machine.PaneScope(j.pane.Root)
	if !slices.Contains(pids, running[0].PID) {
		return nil // there is no scope, or the job was forked before tmux had made it
	}
	var members []proctree.ID
	inPane := membersOf(h.table, h.table.All(), j.pane.Root)
	for _, pid := range pids {
		p, known := h.table.Get(pid)
		if !known {
			var err error
			if p, err = h.machine.Lookup(pid); err != nil {
				continue // it has gone
			}
		}
		// A daemon that was started here serves others, and may be a tmux server.
		belongs := p.Session == j.pane.Root || slices.ContainsFunc(inPane, func(m proctree.Process) bool { return m.ID == p.ID })
		if !belongs || h.machine.Role(p) != world.Ordinary {
			return nil
		}
		members = append(members, p.ID)
	}
	if err := h.pauser.Freeze(dir); err != nil {
		return err
	}
	h.note(Freezer, members...)
	return nil
}

// inForeground reports whether a job has its pane's keyboard, or was started by a
// build tool that has. Otherwise someone may be using the pane for something else.
func (h holder) inForeground(j job) bool {
	first, _ := h.machine.Lookup(j.processes[0].PID)
	parent, _ := h.table.Get(first.Parent)
	return first.Session == j.pane.Root && (first.InForeground() || parent.Name == ninja && parent.Group == first.Foreground)
}

func (h holder) trace(_ job, running []proctree.Process) error {
	var ids []proctree.ID
	for _, p := range running {
		if p.Mine {
			ids = append(ids, p.ID)
		}
	}
	traced, err := h.pauser.Trace(ids)
	h.note(Tracing, traced...)
	return err
}

// stop sends SIGSTOP to each process whose parent will not notice, parents first.
func (h holder) stop(_ job, running []proctree.Process) error {
	for _, p := range running {
		chain := h.chainTo(p)
		for i, link := range chain {
			// The signal is not yet the stop, and a parent that is still waiting would hear.
			if parent, _ := h.table.Get(link.Parent); (i > 0 || h.held[parent.ID] == Signals) && h.notices(parent, link) && !h.awaitStop(parent) {
				break
			}
			if err := h.pauser.Stop(link.ID); errors.Is(err, proctree.ErrGone) {
				break
			} else if err != nil {
				return err
			}
			h.note(Signals, link.ID)
		}
	}
	return nil
}

// chainTo returns the processes to stop, in order, for p to stop unnoticed: p, after
// any parents that would notice. It returns none if that cannot be done.
func (h holder) chainTo(p proctree.Process) []proctree.Process {
	// One that its user has suspended is not ours to continue.
	now, err := h.machine.Lookup(p.PID)
	if err != nil || now.ID != p.ID || !now.Mine || now.Stopped || h.held[p.ID] != "" {
		return nil
	}
	if signs, err := h.machine.Signs(p.PID); err != nil || signs.Traced {
		return nil
	}
	p = now
	parent, known := h.table.Get(p.Parent)
	switch {
	case !known:
		return nil
	case h.held[parent.ID] == Signals || !h.notices(parent, p):
		return []proctree.Process{p}
	case parent.TTY != 0 || h.machine.Role(parent) != world.Ordinary:
		// tmux continues a pane's shell at once, and any other is some shell's job itself.
		return nil
	}
	if chain := h.chainTo(parent); chain != nil {
		return append(chain, p)
	}
	return nil
}

// notices reports whether a parent may be looking out for its child to stop.
func (h holder) notices(parent, child proctree.Process) bool {
	switch role := h.machine.Role(parent); {
	case role == world.Agent:
		return false
	case role == world.Essential || slices.Contains(relays, parent.Name):
		return true
	case child.Session != parent.Session:
		// Only what gave it a terminal cares about a child in another session.
		return child.TTY != 0
	case child.Group != parent.Group:
		return parent.Name != ninja
	}
	signs, err := h.machine.Signs(parent.PID)
	return err != nil || signs.JobControl
}

func (h holder) awaitStop(p proctree.Process) bool {
	for deadline := time.Now().Add(stopWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if now, err := h.machine.Lookup(p.PID); err != nil || now.Stopped {
			return err == nil
		}
	}
	return false
}

func (h holder) note(method Method, ids ...proctree.ID) {
	for _, id := range ids {
		h.held[id] = method
	}
}
