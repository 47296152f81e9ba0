package claude

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/reaper/reaper/pkg/agent/internal/jsonl"
)

const (
	// keptLinks covers the tool calls of one reply, any of which a result may name as its parent.
	keptLinks = 12
	// checkedBytes is how far back lines are decoded in full, which finds one that
	// was torn and had another added to it. Further back a glance must do.
	checkedBytes = 4 << 20
	// maxPasses bounds the search for parents that were written after their child.
	maxPasses = 4
	// noLeaf is written while a prompt is taken back.
	noLeaf = "00000000-0000-0000-0000-000000000000"
)

// chain is what is known of the links from the newest entry to the first, or to
// a compaction. A resume follows them, and starts after the first one that is missing.
type chain struct {
	// Leaf is the entry that a resume would begin from.
	Leaf string `json:"leaf,omitzero"`
	// Followed are the newest entries, leaf first, of the last chain that was
	// followed. Missing is the entry that it named and the file lacked, if any.
	Followed []string `json:"followed,omitempty"`
	Missing  string   `json:"missing,omitzero"`

	moved bool // since it was last followed
}

func (c *chain) add(e *entry) {
	switch {
	case e.Type == "last-prompt" && e.LeafUUID != "" && e.LeafUUID != noLeaf:
		c.Leaf, c.moved = e.LeafUUID, c.moved || e.LeafUUID != c.Leaf
	case e.UUID != "" && !e.IsSidechain && (e.spoken() || e.Type == "system"):
		c.Leaf, c.moved = e.UUID, true
	}
	if e.UUID != "" && e.UUID == c.Missing {
		c.Followed = nil
	}
}

// follow goes back from the leaf, in the lines before end, until it comes to a
// root or to an entry that it has followed before.
func (c *chain) follow(file io.ReaderAt, end int64) error {
	var walked []string
	want, sought := c.Leaf, ""
	done := func() bool { return want == "" || slices.Contains(c.Followed, want) }
	for pass := 0; pass < maxPasses && !done() && want != sought; pass++ {
		sought = want
		lines := jsonl.NewReverseScanner(file, end)
		for !done() && lines.Scan() {
			parent, found := parentOf(lines.Line(), want, end-lines.Offset() <= checkedBytes)
			if !found {
				continue
			}
			if len(walked) < keptLinks {
				walked = append(walked, want)
			}
			want = parent
		}
		if err := lines.Err(); err != nil {
			return err
		}
	}
	if at := slices.Index(c.Followed, want); at >= 0 {
		walked = append(walked, c.Followed[at:]...)
	} else {
		c.Missing = want
	}
	c.Followed = walked[:min(len(walked), keptLinks)]
	return nil
}

// parentOf returns the parent of the entry id, if line is that entry.
func parentOf(line []byte, id string, check bool) (parent string, found bool) {
	if !bytes.Contains(line, []byte(id)) {
		return "", false
	}
	const parentKey = `{"parentUuid":"`
	if !check && bytes.HasPrefix(line, []byte(parentKey)) && bytes.Count(line, []byte(`Uuid":`)) == 1 {
		return stringAfter(line, parentKey), bytes.Contains(line, []byte(`"uuid":"`+id+`"`))
	}
	var link struct {
		UUID   string `json:"uuid"`
		Parent string `json:"parentUuid"`
	}
	err := json.Unmarshal(line, &link)
	return link.Parent, err == nil && link.UUID == id
}
