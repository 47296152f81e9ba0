package world

import (
	"context"
	"errors"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/reaper/reaper/tmuxctl"
)

// ErrTimeout means that what was waited for did not come.
var ErrTimeout = errors.New("timed out")

// EchoTimeout is how long a key may take to show on a screen. Like every timeout
// in a park, it is set by a machine that is swapping.
const EchoTimeout = 5 * time.Second

// Until calls try until it is done or fails, or until the timeout. A pane that
// changed between a look and a key only needs another look.
func Until(ctx context.Context, timeout time.Duration, try func() (done bool, err error)) error {
	start := time.Now()
	for {
		tried := time.Now()
		done, err := try()
		if !errors.Is(err, tmuxctl.ErrChanged) && (done || err != nil) {
			return err
		}
		waited := time.Since(start)
		if waited >= timeout {
			return ErrTimeout
		}
		if err := Sleep(ctx, Rest(waited, time.Since(tried))); err != nil {
			return err
		}
	}
}

// Rest is the pause between two looks. It is short at first, since most waits are,
// but longer than a look took: on a crowded machine, looking slows what is waited for.
func Rest(waited, took time.Duration) time.Duration {
	return min(10*time.Millisecond+waited/10+took, 300*time.Millisecond)
}

// Sleep returns after d, or with the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// InParallel calls do for each item, in order, with at most limit calls under way.
func InParallel[T any](items []T, limit int, do func(*T)) {
	iter.Iterator[T]{MaxGoroutines: limit}.ForEach(items, do)
}
