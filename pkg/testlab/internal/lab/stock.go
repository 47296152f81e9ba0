package lab

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pkg/worktree"
)

// Stock puts a made-up session on the shelf, as if it had been shelved so long
// ago, and returns its id. It can be shown and dropped, but not resumed.
func (l *Lab) Stock(ago time.Duration, c card.Card, removed ...worktree.Removed) string {
	l.t.Helper()
	sum := sha256.Sum256([]byte(c.Heading()))
	id := fmt.Sprintf("%x-0000-4000-8000-%x", sum[:4], sum[4:10])
	state := shelf.At(l.StateDir)
	l.check(state.Write(id, shelf.Screen, []byte("the last screen of "+c.Heading()+"\n")))
	encoded, err := c.Encode()
	l.check(err)
	l.check(state.Write(id, shelf.Card, encoded))
	l.check(state.Save(shelf.Record{
		Conversation: agent.Conversation{ID: id, Transcript: l.WriteFile("transcripts/"+id+".jsonl", "")},
		Agent:        "claude",
		Title:        c.Title,
		Launch:       agent.Launch{Dir: l.Dir, Resume: []string{"claude", "--resume", id}},
		State:        shelf.Closed,
		Trigger:      shelf.Self,
		ParkedAt:     time.Now().Add(-ago),
		Shelving:     &shelf.Shelving{Removed: removed},
	}))
	return id
}
