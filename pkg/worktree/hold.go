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

// Sync makes the lock and the notice of the working tree at root match holders,
// which are all the sessions now shelved there. With none, it releases the tree.
// It may be repeated at will, but two calls for one repository must not overlap.
//
// A lock or a PARKED.md that is someone else's is left as it is, and a note tells
// the user so. The exception is the lock of a Claude Code process that has gone, so
// call Sync after the exit.
func Sync(ctx context.Context, root string, holders []Holder) (notes []string, err error) {
	if root == "" {
		return nil, nil
	}
	t, err := open(ctx, root)
	if len(holders) == 0 && (errors.Is(err, errNoTree) || errors.Is(err, fs.ErrNotExist)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if len(holders) == 0 {
		return nil, errors.Join(t.unlock(), t.removeNotice(ctx))
	}
	note := func(text string) { notes = append(notes, text) }
	err = errors.Join(t.lock(note), t.postNotice(ctx, holders, note))
	return notes, err
}
