package reaper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/pkg/shelf"
)

// modelPatience is how long a model may take over one card.
const modelPatience = 3 * time.Minute

// Depth says how much of a card a model writes again.
type Depth int

// The depths.
const (
	// NewTurns brings the summary up to date, and makes no call if it is.
	NewTurns Depth = iota
	// PreviewOnly makes the preview again from the summary.
	PreviewOnly
	// Everything writes the summary again from the whole conversation.
	Everything
	// NoModel renews only what costs nothing.
	NoModel
)

// errNoSummarizer means that a session's agent cannot be asked for a summary.
var errNoSummarizer = errors.New("only Claude Code's sessions get a model-written card")

// Summarize renews a session's card, through the user's own agent. After a failure
// the old summary stays, marked stale.
func (r *Reaper) Summarize(ctx context.Context, query string, depth Depth) (Entry, error) {
	record, err := r.findRecord(query)
	if err != nil {
		return Entry{}, err
	}
	unlock, err := r.shelf.LockCard(ctx, record.ID, modelPatience)
	if err != nil {
		return Entry{}, err
	}
	defer unlock()

	made, ask := r.freshCard(ctx, record), r.model(record)
	switch {
	case depth == NoModel:
	case ask == nil:
		err = errNoSummarizer
	case depth == NewTurns:
		err = made.Summarize(ctx, r.reader(record), ask)
	case depth == PreviewOnly:
		err = made.RewritePreview(ctx, ask)
	default:
		err = made.Rewrite(ctx, r.reader(record), ask)
	}
	err = errors.Join(err, r.saveCard(record.ID, made))
	if record.Shelving != nil {
		// The notice in the worktree holds the card too, unless the session or the tree has gone.
		err = errors.Join(err, r.withRecord(ctx, record.ID, func(record shelf.Record) error {
			if _, err := r.syncWorktree(ctx, record); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		}))
	}
	return Entry{describeRecord(record), made}, err
}

// model returns the way to ask a session's agent one question, or nil if it has none.
func (r *Reaper) model(record shelf.Record) card.Model {
	kind, _ := r.agentNamed(record.Agent)
	summarizer, can := kind.(agent.Summarizer)
	if !can {
		return nil
	}
	return func(ctx context.Context, instructions, input string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, modelPatience)
		defer cancel()
		command := summarizer.Ask(record.Launch, r.settings.Shelf.SummaryModel, instructions)
		cmd := exec.CommandContext(ctx, command.Argv[0], command.Argv[1:]...)
		// Not in the session's own directory, which should look unused.
		cmd.Dir, cmd.Env = r.shelf.Dir(), append(os.Environ(), command.Env...)
		cmd.Stdin, cmd.WaitDelay = strings.NewReader(input), time.Second
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		answer, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%s: %w: %.200s", command.Argv[0], err, plain.Line(stderr.String()+" "+string(answer)))
		}
		return string(answer), nil
	}
}
