package reaper

import (
	"context"
	"errors"
	"time"

	"github.com/reaper/reaper/tmuxctl"
)

var errTimeout = errors.New("timed out")

// until calls try until it is done or fails, or until patience runs out. It asks
// often at first, since most waits are short, but rests for longer than a try takes:
// on a crowded machine, looking slows down what is being waited for. A pane that
// changed between a look and a key only needs another look.
func until(ctx context.Context, patience time.Duration, try func() (done bool, err error)) error {
	start := time.Now()
	for {
		tried := time.Now()
		done, err := try()
		if !errors.Is(err, tmuxctl.ErrChanged) && (done || err != nil) {
			return err
		}
		waited := time.Since(start)
		if waited >= patience {
			return errTimeout
		}
		if err := sleep(ctx, min(10*time.Millisecond+waited/10+time.Since(tried), 300*time.Millisecond)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
