package worktree

import (
	"context"
	"errors"
	"io/fs"
)

// Holder is a session that is shelved in a working tree.
type Holder struct {
	ID string
	// Resume is the shell command that brings it back.
	Resume string
	// Card is Markdown.
	Card string
}

// Hold is how a working tree stands after Sync.
type Hold struct {
	// Notes say, for the user, why a lock or a notice is not reaper's.
	Notes []string
}

// Sync makes the lock and the notice of the working tree at root match holders,
// which are all the sessions now shelved there. With none, it releases the tree.
// It may be repeated at will, but two calls for one repository must not overlap.
//
// A lock or a PARKED.md that is someone else's is left as it is. The exception is
// the lock of a Claude Code process that has gone, so call Sync after the exit.
func Sync(ctx context.Context, root string, holders []Holder) (Hold, error) {
	if root == "" {
		return Hold{}, nil
	}
	t, err := open(ctx, root)
	if len(holders) == 0 && (errors.Is(err, errNoTree) || errors.Is(err, fs.ErrNotExist)) {
		return Hold{}, nil
	} else if err != nil {
		return Hold{}, err
	}
	if len(holders) == 0 {
		return Hold{}, errors.Join(t.unlock(), t.removeNotice(ctx))
	}
	var hold Hold
	err = errors.Join(t.lock(&hold), t.postNotice(ctx, holders, &hold))
	return hold, err
}
