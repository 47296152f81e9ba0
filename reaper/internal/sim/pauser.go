package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
)

// lease is how long a guard waits to hear from its daemon.
const lease = 1500 * time.Millisecond

// pauser is package pause with its guard. The journal is the processes' heldBy.
type pauser struct {
	*Reaper
	renewed time.Time
	// lapsed is set once the guard has let go by itself.
	lapsed bool
}

// letGo ends the pauses of one pauser, or of all.
func (m *Machine) letGo(who string, of *pauser) {
	for _, p := range m.processes {
		if p.heldBy != nil && (of == nil || p.heldBy == of) {
			m.say(who, "lets %s %d go on", p.name, p.id.PID)
			p.heldBy = nil
		}
	}
}

func (p *pauser) Recover() error {
	return p.call("recover", func(dice) error { p.m.letGo(p.name, nil); return nil })
}

func (*pauser) Prepare() error { return nil }

func (p *pauser) hold(how string, chosen func(*process) bool) (held []proctree.ID, err error) {
	err = p.call(how, func(d dice) error {
		return p.mayCrash(d, func() error {
			for _, target := range p.m.processes {
				if chosen(target) {
					p.m.say(p.name, "pauses %s %d: %s", target.name, target.id.PID, how)
					p.m.checkBraked(target)
					target.heldBy, target.heldAt, held = p, time.Now(), append(held, target.id)
					p.m.pauses++
				}
			}
			return p.renew()
		})
	})
	return held, err
}

func (p *pauser) Freeze(dir string) error {
	_, err := p.hold("freeze", func(target *process) bool { return target.pane != nil && target.pane.tty == dir })
	return err
}

func (p *pauser) Trace(ids []proctree.ID) ([]proctree.ID, error) {
	return p.hold("trace", func(target *process) bool {
		return slices.Contains(ids, target.id) && (target.build == nil || target.build.Traceable)
	})
}

func (p *pauser) Stop(id proctree.ID) error {
	_, err := p.hold("stop", func(target *process) bool { return target.id == id })
	return err
}

func (p *pauser) Renew() error { return p.call("renew", func(dice) error { return p.renew() }) }

func (p *pauser) renew() error {
	if p.lapsed {
		return errors.New("the guard does not answer")
	}
	p.renewed = time.Now()
	return nil
}

// guard is the guard's turn.
func (p *pauser) guard() {
	if silent := time.Since(p.renewed) >= lease; !p.guardKilled && (p.dead || silent) {
		if !p.dead && time.Since(p.pausedUntil) >= lease {
			p.m.breaks(nothingPaused, "%s runs, and left it to its guard", p.name)
		}
		p.lapsed = true
		p.m.letGo("guard", p)
	}
}

func (p *pauser) Release(bool) error {
	return p.call("release", func(d dice) error {
		return p.mayCrash(d, func() error {
			p.lapsed = false
			p.m.letGo(p.name, p)
			return nil
		})
	})
}
