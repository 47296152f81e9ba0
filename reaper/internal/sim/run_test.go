package sim

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var (
	oneSeed  = flag.Uint64("seed", 0, "replay this seed alone, and print its trace")
	attempts = flag.Int("attempts", 0, "run seeds until they have made this many park attempts")
)

// quickSeeds is how many seeds run without the flag.
const quickSeeds = 200

func run(t *testing.T, seed uint64) (result Result) {
	t.Helper()
	synctest.Test(t, func(*testing.T) { result = Run(seed) })
	return result
}

func TestStorms(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // the heap is tiny, and all garbage
	if *oneSeed != 0 {
		result := run(t, *oneSeed)
		if fmt.Println(result.Trace); len(result.Broken) > 0 {
			t.Error(strings.Join(result.Broken, "\n"))
		}
		return
	}
	var seeds atomic.Uint64
	var made, paused, failed atomic.Int64
	more := func(seed uint64) bool {
		if *attempts > 0 {
			return made.Load() < int64(*attempts)
		}
		return seed <= quickSeeds
	}
	t.Run("seeds", func(t *testing.T) {
		for core := range runtime.GOMAXPROCS(0) {
			t.Run(strconv.Itoa(core), func(t *testing.T) {
				t.Parallel()
				for seed := seeds.Add(1); more(seed) && failed.Load() < 20; seed = seeds.Add(1) {
					result := run(t, seed)
					paused.Add(int64(result.Pauses))
					if made.Add(int64(result.Attempts)); len(result.Broken) > 0 {
						failed.Add(1)
						t.Errorf("make sim SEED=%d: %s", seed, result.Broken[0])
					}
				}
			})
		}
	})
	if t.Logf("%d park attempts, %d pauses", made.Load(), paused.Load()); made.Load() < quickSeeds || paused.Load() < quickSeeds/10 {
		t.Error("the storms hardly park or pause anything")
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := uint64(1); seed <= 20; seed++ {
		first, second := strings.Split(run(t, seed).Trace, "\n"), strings.Split(run(t, seed).Trace, "\n")
		for i := range first {
			if i >= len(second) || first[i] != second[i] {
				t.Fatalf("seed %d went two ways at line %d:\n%s\n%s", seed, i+1, first[i], second[min(i, len(second)-1)])
			}
		}
	}
}
