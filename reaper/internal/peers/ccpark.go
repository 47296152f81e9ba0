package peers

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/claude"
	"github.com/reaper/reaper/pkg/card"
)

const (
	maxLedgerMiB = 64
	maxScreenMiB = 4
)

// CCParkLock is the file on which cc-park holds an exclusive flock while it
// runs. It exists only if cc-park has run.
func (f Folders) CCParkLock() string { return filepath.Join(f.ccPark, "park.lock") }

// CCParkSchedule returns the file that makes cc-park run by itself, an enabled
// systemd timer or a launchd job, or "". It also says whether those runs are paused.
func (f Folders) CCParkSchedule() (path string, paused bool) {
	for _, path := range []string{
		filepath.Join(f.config, "systemd", "user", "timers.target.wants", "cc-park-auto.timer"),
		filepath.Join(f.home, "Library", "LaunchAgents", "com.cc-park-auto.plist"),
	} {
		if isFile(path) {
			_, err := os.Stat(filepath.Join(f.ccPark, "auto.off"))
			return path, err == nil
		}
	}
	return "", false
}

func (f Folders) ledger() string { return filepath.Join(f.ccPark, "parked.jsonl") }

// attempt is a line of the ledger.
type attempt struct {
	Time   time.Time `json:"ts"`
	OK     bool      `json:"ok"`
	ID     string    `json:"sessionId"`
	Name   string    `json:"name"`
	Resume string    `json:"resume"`
	MiB    int64     `json:"mb"`
	Closed bool      `json:"closed"`
	line   int
}

// readLedger follows "cc-park status": a session's last line counts, if it is a success.
func (r *reader) readLedger() []Entry {
	ledger, err := readFile(r.ledger(), maxLedgerMiB)
	r.report(r.ledger(), 0, err)
	last := map[string]attempt{}
	number := 0
	for line := range strings.Lines(ledger) {
		number++
		if strings.TrimSpace(line) == "" {
			continue
		}
		a := attempt{line: number}
		err := json.Unmarshal([]byte(line), &a)
		if err == nil {
			err = checkID(a.ID)
		}
		if err == nil {
			last[a.ID] = a
		}
		r.report(r.ledger(), number, err)
	}
	var entries []Entry
	for _, a := range slices.SortedFunc(maps.Values(last), func(a, b attempt) int { return a.line - b.line }) {
		if !a.OK {
			continue
		}
		if entry, err := r.fromAttempt(a); err != nil {
			r.report(r.ledger(), a.line, err)
		} else {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (r *reader) fromAttempt(a attempt) (Entry, error) {
	if a.Time.IsZero() {
		return Entry{}, errors.New("it has no ts")
	}
	conversation := r.conversation(a.ID, "")
	var launch agent.Launch
	dir, argv, err := parseResume(a.Resume, a.ID)
	if err == nil {
		launch, err = relaunch(argv, dir, conversation)
	}
	if err != nil {
		return Entry{}, fmt.Errorf("its resume command is refused: %w", err)
	}
	screenFile := filepath.Join(r.ccPark, "screens", a.ID+".txt")
	screen, err := readFile(screenFile, maxScreenMiB)
	r.report(screenFile, 0, err)
	return Entry{
		Tool:         ccPark,
		Conversation: conversation,
		Launch:       launch,
		Title:        card.Line(a.Name),
		ParkedAt:     a.Time,
		// The ledger has no line for a resume. Its times are whole seconds.
		UsedSince: claude.LastActive(conversation).After(a.Time.Add(time.Second)),
		Closed:    a.Closed,
		Freed:     max(a.MiB, 0) << 20,
		Screen:    strings.Trim(plain.Text(screen), "\n"),
	}, nil
}
