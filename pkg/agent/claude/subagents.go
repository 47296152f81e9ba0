package claude

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

// tailBytes is the first guess at how far from its end a transcript's last
// turn begins.
const tailBytes = 64 << 10

// subagents is what is known of a conversation's subagent transcripts. It does
// not grow with their number. Sizes and mtimes only choose which files to read.
type subagents struct {
	Newest   time.Time `json:"newest,omitzero"` // conversation entry
	Bytes    int64     `json:"bytes,omitzero"`
	Modified time.Time `json:"modified,omitzero"`
	// Searched is when the newest file that was searched for unknown items was modified.
	Searched time.Time `json:"searched,omitzero"`
}

func subagentsDir(transcript string) string {
	return filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
}

// update reads the ends of the files that have changed. Once the session is at
// rest, and they have stopped growing, it searches them for d's doubts.
func (s *subagents) update(dir string, d *digest, atRest bool) error {
	var touched, unsearched []string
	next := subagents{Newest: s.Newest, Searched: s.Searched}
	err := filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(file.Name(), "agent-") || filepath.Ext(path) != ".jsonl" {
			return ignoreMissing(err)
		}
		info, err := file.Info()
		if err != nil {
			return ignoreMissing(err)
		}
		next.Bytes, next.Modified = next.Bytes+info.Size(), latest(next.Modified, info.ModTime())
		if !info.ModTime().Before(s.Modified) {
			touched = append(touched, path)
		}
		if atRest && info.ModTime().After(latest(s.Searched, d.Since)) {
			unsearched, next.Searched = append(unsearched, path), latest(next.Searched, info.ModTime())
		}
		return nil
	})
	if err != nil {
		return err
	}
	if next.Bytes == s.Bytes {
		touched = nil
	}
	for _, path := range touched {
		newest, err := lastSpoken(path)
		if ignoreMissing(err) != nil {
			return err
		}
		next.Newest = latest(next.Newest, newest)
	}
	for _, path := range unsearched {
		if err := ignoreMissing(d.searchSubagent(path)); err != nil {
			return err
		}
	}
	*s = next
	return nil
}

// searchSubagent adds the doubts and MCP calls in a subagent's transcript to those of its session.
func (d *digest) searchSubagent(path string) error {
	file, size, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := jsonl.NewScanner(file, 0, size)
	for lines.Scan() {
		if line, _ := lines.Line(); isBookkeeping(line) || !mayBeUnknown(line) && !mcpMarkers.in(line) {
			continue
		}
		if e, _ := decodeLine(lines); e.Timestamp.IsZero() || d.live(e) {
			d.Doubts.Live = withUnknown(d.Doubts.Live, e.unknowns()...)
			d.noteMCPCall(e)
		}
	}
	return lines.Err()
}

// lastSpoken returns the time of the newest conversation entry near a file's end.
func lastSpoken(path string) (time.Time, error) {
	file, size, err := jsonl.Open(path)
	if err != nil {
		return time.Time{}, err
	}
	defer file.Close()
	for tail := int64(tailBytes); ; tail *= 8 {
		var newest time.Time
		lines := jsonl.NewTailScanner(file, tail, size)
		for lines.Scan() {
			if e, _ := decodeLine(lines); e.spoken() {
				newest = latest(newest, e.Timestamp)
			}
		}
		if !newest.IsZero() || tail >= size || lines.Err() != nil {
			return newest, lines.Err()
		}
	}
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
