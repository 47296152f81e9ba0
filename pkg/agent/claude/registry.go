package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

const (
	homeVariable = "CLAUDE_CONFIG_DIR"
	// maxSmallFile bounds the files that are read whole. They hold about 1 KiB.
	maxSmallFile = 1 << 20
	// startSlack covers start times that are known only to the second.
	startSlack = 2 * time.Second
)

var errUnregistered = errors.New("the process has no registry entry")

// registration is <home>/sessions/<pid>.json, which a live session keeps up to
// date and a killed one leaves behind.
type registration struct {
	PID             int    `json:"pid,omitzero"`
	ProcStart       string `json:"procStart,omitzero"`
	StartedAt       millis `json:"startedAt,omitzero"`
	SessionID       string `json:"sessionId,omitzero"`
	Cwd             string `json:"cwd,omitzero"`
	Version         string `json:"version,omitzero"`
	Kind            string `json:"kind,omitzero"`
	Entrypoint      string `json:"entrypoint,omitzero"`
	Name            string `json:"name,omitzero"`
	NameSource      string `json:"nameSource,omitzero"`
	Status          string `json:"status,omitzero"`
	StatusUpdatedAt millis `json:"statusUpdatedAt,omitzero"`
	PromptedAt      millis `json:"promptedAt,omitzero"`
	SessionSince    millis `json:"sessionSince,omitzero"` // when it last changed conversation
	NameSince       millis `json:"nameSince,omitzero"`
	Socket          string `json:"messagingSocketPath,omitzero"`
	BridgeSessionID string `json:"bridgeSessionId,omitzero"`
	ParkedJobID     string `json:"parkedJobId,omitzero"`

	// A background worker has these. It is unwatched while no terminal shows it.
	JobID     string `json:"jobId,omitzero"`
	Spare     bool   `json:"spare,omitzero"`
	Unwatched bool   `json:"unwatched,omitzero"`

	home string
}

// millis is a time as JavaScript writes it.
type millis float64

func (m millis) time() time.Time {
	if m <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

func registryPath(home string, pid int) string {
	return filepath.Join(home, "sessions", strconv.Itoa(pid)+".json")
}

// homes returns the folders that p may keep its files in, the likeliest first.
// There are several only when its CLAUDE_CONFIG_DIR is relative.
func homes(p proctree.Detail) []string {
	home := cmp.Or(p.Getenv(homeVariable), defaultHome(p.Getenv("HOME")))
	if home == "" {
		return nil
	}
	if filepath.IsAbs(home) {
		return []string{filepath.Clean(home)}
	}
	var found []string
	for _, dir := range []string{p.Getenv("PWD"), p.Dir} {
		if filepath.IsAbs(dir) {
			found = append(found, filepath.Join(physical(dir), home))
		}
	}
	return slices.Compact(found)
}

func defaultHome(userHome string) string {
	if userHome == "" {
		return ""
	}
	return filepath.Join(userHome, ".claude")
}

// findRegistration returns the entry that p itself wrote, or errUnregistered.
func findRegistration(p proctree.Detail) (registration, error) {
	for _, home := range homes(p) {
		entry, err := readRegistration(home, p.PID)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !entry.writtenBy(p.Process) {
			continue
		}
		return entry, err
	}
	return registration{}, errUnregistered
}

func readRegistration(home string, pid int) (registration, error) {
	entry := registration{home: home}
	err := readSmallJSON(registryPath(home, pid), &entry)
	return entry, err
}

// writtenBy tells p's entry from one left by an earlier owner of its pid.
func (r registration) writtenBy(p proctree.Process) bool {
	if r.PID != p.PID {
		return false
	}
	if ticks, err := strconv.ParseUint(r.ProcStart, 10, 64); err == nil {
		return ticks == p.Start
	}
	// Without /proc, it is what "LC_ALL=C TZ=UTC ps -o lstart=" prints.
	if started, err := time.Parse(time.ANSIC, r.ProcStart); err == nil {
		return p.Started.Sub(started).Abs() < startSlack
	}
	return r.StartedAt.time().After(p.Started.Add(-startSlack))
}

// interactive is false for "claude -p" and background jobs, which register too.
func (r registration) interactive() bool {
	return r.Entrypoint == "cli" && r.Kind == "interactive"
}

// check returns what keeps the entry from being understood.
func (r registration) check() error {
	switch {
	case !r.interactive():
		return errors.New("it is not that of an interactive session")
	case !validID(r.SessionID):
		return errors.New("it has no usable sessionId")
	case !filepath.IsAbs(r.Cwd):
		return errors.New("it has no usable cwd")
	case !slices.Contains([]string{"idle", "busy", "shell", "waiting"}, r.Status):
		return fmt.Errorf("its status %.20q is unknown", r.Status)
	case r.StatusUpdatedAt <= 0:
		return errors.New("it has no statusUpdatedAt")
	}
	return nil
}

// Holders implements agent.Agent. It counts "claude -p" and background jobs too.
func (Agent) Holders(c agent.Conversation) ([]proctree.ID, error) {
	if c.Home == "" {
		return nil, fmt.Errorf("conversation %s has no Claude Code folder", c.ID)
	}
	files, err := registryFiles(c.Home)
	if err != nil {
		return nil, err
	}
	var holders []proctree.ID
	for _, pid := range slices.Sorted(maps.Keys(files)) {
		entry, readErr := readRegistration(c.Home, pid)
		if errors.Is(readErr, fs.ErrNotExist) || readErr == nil && entry.SessionID != c.ID {
			continue
		}
		p, err := proctree.Lookup(pid)
		if errors.Is(err, proctree.ErrGone) || err == nil && predates(files[pid], p) && readErr != nil {
			continue
		}
		if err := errors.Join(readErr, err); err != nil {
			return nil, fmt.Errorf("cannot tell which conversation pid %d has open: %w", pid, err)
		}
		if entry.writtenBy(p) {
			holders = append(holders, p.ID)
		}
	}
	return holders, nil
}

// registryFiles returns the registry's files by pid.
func registryFiles(home string) (map[int]fs.DirEntry, error) {
	files, err := os.ReadDir(filepath.Join(home, "sessions"))
	if ignoreMissing(err) != nil {
		return nil, fmt.Errorf("read Claude Code's registry: %w", err)
	}
	byPID := map[int]fs.DirEntry{}
	for _, file := range files {
		stem, isJSON := strings.CutSuffix(file.Name(), ".json")
		if pid, err := strconv.Atoi(stem); isJSON && err == nil {
			byPID[pid] = file
		}
	}
	return byPID, nil
}

// mayHavePeer reports whether another session that is still running may be the
// one that answered to address at the given time.
func (r registration) mayHavePeer(address string, at time.Time) bool {
	files, err := registryFiles(r.home)
	for pid := range files {
		p, err := proctree.Lookup(pid)
		if pid == r.PID || errors.Is(err, proctree.ErrGone) {
			continue
		}
		peer, readErr := readRegistration(r.home, pid)
		if err != nil || readErr != nil || peer.writtenBy(p) && peer.answeredTo(address, at) {
			return true
		}
	}
	return err != nil
}

// answeredTo errs towards yes. A session may have been given another name since.
func (r registration) answeredTo(address string, at time.Time) bool {
	named := strings.Contains(strings.ToLower(address), strings.ToLower(r.Name)) || r.Socket != "" && strings.HasSuffix(address, r.Socket)
	return !r.StartedAt.time().After(at) && (named || r.NameSince.time().After(at))
}

// predates reports whether file was last written before p began.
func predates(file fs.DirEntry, p proctree.Process) bool {
	info, err := file.Info()
	return err == nil && info.ModTime().Before(p.Started.Add(-startSlack))
}

func readSmallJSON[T any](path string, into *T) error {
	data, err := bounded.ReadFile(path, maxSmallFile)
	if err != nil {
		return err
	}
	// An editor may have put a byte order mark first.
	if err := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))).Decode(into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
