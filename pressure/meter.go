package pressure

import (
	"errors"
	"fmt"
	"sync"
)

// Meter reads the scopes that its settings watch. It is safe for concurrent use.
type Meter struct {
	settings Settings

	mu     sync.Mutex
	kernel *kernel
}

// NewMeter returns a meter for this machine.
func NewMeter(settings Settings) *Meter {
	return &Meter{settings: settings, kernel: newKernel()}
}

// Read returns each capped cgroup that holds one of groups, in order of name,
// then the host, then the budget, of which agentBytes are used. Scopes that
// could not be read are left out and make up the error; the rest are good even
// so. A cgroup that has gone is no error. A new cap takes up to 30 s to show,
// and a changed or lifted one shows at once.
func (m *Meter) Read(groups []Group, agentBytes int64) ([]Scope, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	var scopes []Scope
	var err error
	source := m.settings.Source
	if source != SourceOff && source != SourceHost {
		scopes, err = m.kernel.cgroups(groups, m.settings)
	}
	if source != SourceOff && source != SourceCgroup {
		if host, hostErr := m.kernel.host(m.settings); hostErr != nil {
			err = errors.Join(err, fmt.Errorf("read the host's memory: %w", hostErr))
		} else {
			scopes = append(scopes, host)
		}
	}
	if m.settings.Budget > 0 {
		budget := Scope{Kind: Budget, Name: string(Budget), Used: agentBytes, Limit: m.settings.Budget}
		scopes = append(scopes, budget.withLines(m.settings))
	}
	return scopes, err
}

// OOMKills returns how many processes the kernel has killed for want of memory
// since this meter was first asked, anywhere on the machine. A cgroup's own
// count would not do: it goes with the pane that the kill takes down. macOS
// keeps no count, and returns errors.ErrUnsupported.
func (m *Meter) OOMKills() (uint64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.kernel.oomKills()
}
