package cards

import (
	"bytes"
	"cmp"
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
	"github.com/reaper/reaper/reaper/internal/environ"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// modelTimeout is how long a model may take over one card.
const modelTimeout = 3 * time.Minute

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
func Summarize(ctx context.Context, w *world.World, query string, depth Depth) (model.Entry, error) {
	record, err := survey.FindRecord(ctx, w, query)
	if err != nil {
		return model.Entry{}, err
	}
	unlock, err := w.Store.LockCard(ctx, record.ID, modelTimeout)
	if err != nil {
		return model.Entry{}, err
	}
	defer unlock()

	made, asker := Fresh(ctx, w, record), ask(w, record)
	switch {
	case depth == NoModel:
	case asker == nil:
		err = errNoSummarizer
	case depth == NewTurns:
		err = made.Summarize(ctx, reader(w, record), asker)
	case depth == PreviewOnly:
		err = made.RewritePreview(ctx, asker)
	default:
		err = made.Rewrite(ctx, reader(w, record), asker)
	}
	err = errors.Join(err, w.SaveCard(record.ID, made))
	if record.Shelving != nil {
		err = errors.Join(err, renewNotice(ctx, w, record.ID))
	}
	return model.Entry{Parked: model.Describe(record), Card: made}, err
}

// renewNotice puts a new card in the worktree's notice, unless the session or the tree has gone.
func renewNotice(ctx context.Context, w *world.World, id string) error {
	unlock, err := w.Lock(ctx, id, world.LockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	record, err := w.Store.Load(id)
	if err == nil {
		_, err = Sync(ctx, w, record)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// ask returns the way to ask a session's agent one question, or nil if it has none.
func ask(w *world.World, record shelf.Record) card.Model {
	kind, _ := w.Agent(record.Agent)
	summarizer, can := kind.(agent.Summarizer)
	if !can {
		return nil
	}
	return func(ctx context.Context, instructions, input string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, modelTimeout)
		defer cancel()
		command := summarizer.Ask(record.Launch, w.Settings.Shelf.SummaryModel, instructions)
		// The conversation goes only to the account and the provider that it was held with.
		e, _ := w.Environment(ctx, record.Launch) // with none on record, this process's must do
		env, _ := e.Restore(os.Environ())
		program := cmp.Or(w.Environments.LookPath(command.Argv[0], env), command.Argv[0])
		cmd := exec.CommandContext(ctx, program, command.Argv[1:]...)
		// Not in the session's own directory, which should look unused.
		cmd.Dir, cmd.Env = w.Store.Dir(), environ.With(env, command.Env...)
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
