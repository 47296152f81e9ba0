// Soak parks stand-in sessions over and over, while their users come back, type,
// start work and kill them, and while reaper itself is killed. It fails if a draft
// is lost, a stray line runs, a session is parked that reaper could see was in
// use, or a conversation does not come back.
//
// The seed fixes what happens to whom, and at which step. How each race ends is up
// to the machine.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

func main() {
	goal := flag.Int("attempts", 1000, "the least number of park attempts")
	seed := flag.Uint64("seed", 1, "the seed of every random choice")
	labs := flag.Int("labs", 4, "how many labs run side by side, since much of a pass is waiting")
	flag.Parse()

	var counts tally
	start := time.Now()
	err := lab.Run(func(t lab.T) {
		var stopped atomic.Bool
		ranToEnd := together(*labs, func(i int) {
			defer stopped.Store(true)
			for c := newTeam(t, rand.New(rand.NewPCG(*seed, uint64(i))), &counts); counts.of(attempts) < *goal && !stopped.Load(); {
				c.round()
				fmt.Fprintf(os.Stderr, "%d of %d attempts\n", counts.of(attempts), *goal)
			}
		})
		if !ranToEnd || counts.failures() > 0 {
			t.Fatalf("failed")
		}
	})
	fmt.Printf("Seed %d, %v\n%s", *seed, time.Since(start).Round(time.Second), &counts)
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

// together calls do n times at once, and reports whether every call returned: a
// wait that fails in the lab ends its goroutine.
func together(n int, do func(i int)) bool {
	var running sync.WaitGroup
	var returned atomic.Int64
	for i := range n {
		running.Go(func() {
			do(i)
			returned.Add(1)
		})
	}
	running.Wait()
	return int(returned.Load()) == n
}
