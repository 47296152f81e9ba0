package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/proctree"
)

const (
	// format is the version of the plugin's files.
	format = 1
	// staleAfter is three of the plugin's heartbeats.
	staleAfter = 30 * time.Second
	// maxFile is more than the plugin ever writes.
	maxFile = 4 << 20
)

var sessionID = regexp.MustCompile(`^` + idPattern + `$`)

// report is what plugin.js says of its process. Times are in Unix milliseconds.
type report struct {
	At      int64  `json:"at"`
	Error   string `json:"error"` // the kind of error that kept it from saying more
	Version string `json:"version"`
	View    string `json:"view"` // "home", "session", or a view that a plugin added
	Session struct {
		ID     string `json:"id"`
		Parent string `json:"parent"`
		Title  string `json:"title"`
	} `json:"session"`
	Busy   []string `json:"busy"`
	Dialog string   `json:"dialog"` // "", "permission", "question" or "other"
	Draft  string   `json:"draft"`  // "", "text" or "blank"
	// Active is when any session last started or stopped, or another came on screen.
	Active int64 `json:"active"`

	// Used is what all its sessions have used since the process started. An older
	// plugin leaves out this and all that follows.
	Used *struct {
		Tools []string `json:"tools"`
		Parts []string `json:"parts"`
		// First has the time of each tool's first call.
		First map[string]int64 `json:"first"`
	} `json:"used"`
	Servers []string `json:"servers"` // the names of its MCP servers
	Enter   string   `json:"enter"`   // the command that this key runs in the input box
	// Unsaved is set until the newest message on screen has been read back from the database.
	Unsaved bool `json:"unsaved"`
}

// home returns the folder where p keeps its state.
func home(p proctree.Detail) string {
	return filepath.Join(cmp.Or(p.Getenv("XDG_STATE_HOME"), filepath.Join(p.Getenv("HOME"), ".local", "state")), name)
}

func reportPath(p proctree.Detail) string {
	return filepath.Join(home(p), "reaper", "live", strconv.Itoa(p.PID)+".json")
}

// readReport returns p's report, however old, or [fs.ErrNotExist] if it has made none.
func readReport(p proctree.Detail) (report, error) {
	var r report
	if err := readPluginFile(reportPath(p), &r); err != nil {
		return report{}, err
	}
	// A start time is only good to the second.
	if time.UnixMilli(r.At).Before(p.Started.Add(-time.Second)) {
		return report{}, fmt.Errorf("an earlier process left the report: %w", fs.ErrNotExist)
	}
	return r, r.validate()
}

func (r report) validate() error {
	switch {
	case r.Error != "":
		return fmt.Errorf("the plugin failed with %q", r.Error)
	case r.View == "" || r.Busy == nil:
		return errors.New("it leaves out the view or the busy sessions")
	case r.Session.ID != "" && !sessionID.MatchString(r.Session.ID):
		return errors.New("its session id has a form that reaper does not know")
	}
	return nil
}

// checkAge allows for a report that was written after now was taken, and
// distrusts one from further ahead: the clock has been set back.
func (r report) checkAge(now time.Time) error {
	if age := now.Sub(time.UnixMilli(r.At)); age.Abs() > staleAfter {
		return fmt.Errorf("it is stale, dated %s from now", age.Abs().Round(time.Second))
	}
	return nil
}

func readPluginFile[T report | history](path string, into *T) error {
	data, err := bounded.ReadFile(path, maxFile)
	if err != nil {
		return err
	}
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if header.Format != format {
		return fmt.Errorf("%s is from another version of the plugin; %s", path, installAdvice)
	}
	return json.Unmarshal(data, into)
}
