package pressure

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// reportFor is how long one run of memory_pressure stands: starting a process
// on every poll would cost more than the rest of the daemon.
const reportFor = 5 * time.Second

// macHost reads the pressure level of macOS. Its sources are fields so that it
// is tested on every system.
type macHost struct {
	sysctl func() (uint32, error) // kern.memorystatus_vm_pressure_level
	report func() ([]byte, error) // memory_pressure -Q
	now    func() time.Time

	reportedAt  time.Time
	reported    Level
	reportedErr error
}

// host gives the level of the moment. A warning is sticky and comes on machines
// that feel fine, so it is for the caller to wait for one to last.
func (m *macHost) host(Settings) (Scope, error) {
	level, err := m.kernelLevel()
	if err != nil {
		if now := m.now(); now.Sub(m.reportedAt) >= reportFor {
			m.reportedAt = now
			m.reported, m.reportedErr = m.reportedLevel()
		}
		if m.reportedErr != nil {
			return Scope{}, fmt.Errorf("%w; memory_pressure: %w", err, m.reportedErr)
		}
		level = m.reported
	}
	return Scope{Kind: Host, Name: string(Host), Level: level, Refuses: true}, nil
}

func (m *macHost) kernelLevel() (Level, error) {
	value, err := m.sysctl()
	if err != nil {
		return OK, fmt.Errorf("the kernel's pressure level: %w", err)
	}
	level, known := map[uint32]Level{1: OK, 2: Low, 4: Critical}[value]
	if !known {
		return OK, fmt.Errorf("the kernel's pressure level is %d, not 1, 2 or 4", value)
	}
	return level, nil
}

var freePercentage = regexp.MustCompile(`(?m)^System-wide memory free percentage: (\d+)%`)

// reportedLevel estimates the kernel's level. The percentage counts memory in
// active use as free, so it is no headroom. With 15 % of RAM wired, the kernel
// warns near 42 % and turns critical near 29 %.
func (m *macHost) reportedLevel() (Level, error) {
	report, err := m.report()
	if err != nil {
		return OK, err
	}
	match := freePercentage.FindSubmatch(report)
	if match == nil { // it exits 0 even when it prints only its usage
		return OK, fmt.Errorf("no free percentage in %.80q", report)
	}
	switch free, err := strconv.Atoi(string(match[1])); {
	case err != nil:
		return OK, err
	case free < 29:
		return Critical, nil
	case free < 42:
		return Low, nil
	}
	return OK, nil
}
