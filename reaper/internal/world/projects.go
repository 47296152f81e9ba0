package world

import (
	"context"
	"io/fs"
	"os"
	"time"

	"github.com/reaper/reaper/pkg/worktree"
	"github.com/reaper/reaper/reaper/internal/finished"
)

// Projects is the folders that sessions work in, and the programs that know about
// them. Packages worktree and finished give each call's contract.
type Projects interface {
	Stat(path string) (fs.FileInfo, error)
	Root(ctx context.Context, dir string) string
	Inspect(ctx context.Context, dir string) (worktree.State, error)
	PullRequest(ctx context.Context, root string) (*worktree.PullRequest, error)
	Hold(ctx context.Context, root string, holders []worktree.Holder) (notes []string, err error)
	Clean(ctx context.Context, root string, names []string) (worktree.Cleaning, error)
	PlanClean(ctx context.Context, root string, names []string) (worktree.Cleaning, error)
	HasDrover() bool
	Drover(ctx context.Context, id string) (veto string)
}

// git can hang on a network file system, or in a hook.
const (
	gitTimeout   = 20 * time.Second
	cleanTimeout = 10 * time.Minute
)

// projects is the real Projects.
type projects struct{ gitTimeout time.Duration }

func (p projects) Root(ctx context.Context, dir string) string {
	ctx, cancel := context.WithTimeout(ctx, p.gitTimeout)
	defer cancel()
	return worktree.Root(ctx, dir)
}

func (p projects) Inspect(ctx context.Context, dir string) (worktree.State, error) {
	ctx, cancel := context.WithTimeout(ctx, p.gitTimeout)
	defer cancel()
	return worktree.Inspect(ctx, dir)
}

func (p projects) Hold(ctx context.Context, root string, holders []worktree.Holder) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, p.gitTimeout)
	defer cancel()
	return worktree.Sync(ctx, root, holders)
}

func (projects) Clean(ctx context.Context, root string, names []string) (worktree.Cleaning, error) {
	ctx, cancel := context.WithTimeout(ctx, cleanTimeout)
	defer cancel()
	return worktree.Clean(ctx, root, names)
}

func (projects) PlanClean(ctx context.Context, root string, names []string) (worktree.Cleaning, error) {
	ctx, cancel := context.WithTimeout(ctx, cleanTimeout)
	defer cancel()
	return worktree.PlanClean(ctx, root, names)
}

func (projects) PullRequest(ctx context.Context, root string) (*worktree.PullRequest, error) {
	return worktree.FindPullRequest(ctx, root)
}

func (projects) Stat(path string) (fs.FileInfo, error)        { return os.Stat(path) }
func (projects) HasDrover() bool                              { return finished.HasDrover() }
func (projects) Drover(ctx context.Context, id string) string { return finished.Drover(ctx, id) }
