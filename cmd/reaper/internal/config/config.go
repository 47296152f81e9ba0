// Package config reads reaper's settings file, and knows where its folders are.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper"
)

// ownersVariable holds comma-separated names for schedule.owners, as it does for cc-park.
const ownersVariable = "CC_PARK_OWNER"

// Config is the settings in force.
type Config struct {
	reaper.Settings
	// MetricsListen is the address of the metrics server, or "" for none.
	MetricsListen string
	// Path is the absolute path of the settings file, which exists only if found.
	Path string
	// Warnings are about values that are valid, and may not be what was meant.
	Warnings []string

	found bool
	keys  keys
}

// Load reads the settings file at path, which must exist. With an empty path it
// reads the default file, if there is one.
func Load(path string, agents []agent.Traits) (*Config, error) {
	optional := path == ""
	path, err := locate(path)
	if err != nil {
		return nil, err
	}
	// Lstat, because a broken link is a file that the user believes is in force.
	_, err = os.Lstat(path)
	c := &Config{Path: path, found: !optional || !errors.Is(err, fs.ErrNotExist)}

	var text []byte
	if c.found {
		if text, err = readFile(path); err != nil {
			return nil, err
		}
	}
	if err := c.read(text, agents); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return c, nil
}

func locate(path string) (string, error) {
	if path == "" {
		return defaultPath()
	}
	path, err := expandHome(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (c *Config) read(text []byte, agents []agent.Traits) error {
	entries, err := parse(text)
	if err != nil {
		return err
	}
	return c.fill(entries, agents)
}

// fill sets every setting: to its default, then from the file, then from those it follows.
func (c *Config) fill(entries []entry, agents []agent.Traits) error {
	cpuQuiet := defaultCPUQuiet
	c.keys, c.Warnings = c.generalKeys(&cpuQuiet), nil
	perAgent := make([]reaper.AgentSettings, len(agents))
	for i, traits := range agents {
		c.keys = append(c.keys, agentKeys(traits, &perAgent[i])...)
	}

	for _, e := range entries {
		if err := c.keys.apply(e); err != nil {
			return lineError{e.line, err}
		}
		if doubt := units.DoubtDuration(e.text); doubt != "" && c.keys.find(e.name).isDuration() {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s:%d: %s: %s", c.Path, e.line, e.name, doubt))
		}
	}
	if err := c.checkLines(); err != nil {
		return err
	}

	c.addOwners(os.Getenv(ownersVariable))
	if p := &c.Pressure; p.Idle > p.HostIdle && c.keys.follow("pressure.host_idle", "pressure.idle") {
		p.HostIdle = p.Idle
	}
	c.Agents = make(map[string]reaper.AgentSettings, len(agents))
	for i, traits := range agents {
		a, section := &perAgent[i], agentSection(traits)
		if (traits.CPUQuiet == 0 || cpuQuiet > a.CPUQuiet) && c.keys.follow(section+".cpu_quiet", "survey.cpu_quiet") {
			a.CPUQuiet = cpuQuiet
		}
		if !a.Park && a.Idle != reaper.Never && c.keys.follow(section+".park", section+".idle") {
			a.Park = true
		}
		c.Agents[traits.Name] = *a
	}
	return nil
}

// checkLines refuses a refusal line above the parking line: new agents would be
// turned away while nothing was parked to make room. A size and a share can be
// compared only against a limit, which is not known here.
func (c *Config) checkLines() error {
	park, refuse := c.Pressure.ParkBelow, c.Pressure.RefuseBelow
	sameUnit := (park.Share > 0) == (refuse.Share > 0) || park.Share == 0 && park.Bytes == 0
	if !park.Set || !sameUnit || refuse.Bytes <= park.Bytes && refuse.Share <= park.Share {
		return nil
	}
	return lineError{c.keys.find("pressure.refuse_below").line, fmt.Errorf(
		"pressure.refuse_below (%s) is above pressure.park_below (%s, line %d); lower the one or raise the other, so that parking starts first",
		formatLine(refuse), formatLine(park), c.keys.find("pressure.park_below").line)}
}

func (c *Config) addOwners(list string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(c.Schedule.Owners, name) {
			c.Schedule.Owners = append(c.Schedule.Owners, name)
			c.keys.find("schedule.owners").source = "environment: " + ownersVariable
		}
	}
}

// lineError is a fault at one line of the file. Load puts the file's name before it.
type lineError struct {
	line int
	err  error
}

func (e lineError) Error() string { return fmt.Sprintf("%d: %v", e.line, e.err) }
func (e lineError) Unwrap() error { return e.err }
