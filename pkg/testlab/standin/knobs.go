package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// exitFault is a way for an exit to go wrong.
type exitFault string

const (
	refuseExit       exitFault = "refuse"
	shrinkTranscript exitFault = "shrink"
	moveToBackground exitFault = "background"
	misnameSession   exitFault = "misname"
)

// knobs are the STANDIN_ variables that act later.
type knobs struct {
	fault exitFault
	delay time.Duration
	lag   time.Duration
}

// applyKnobs reads the STANDIN_ variables, and starts those that act at once.
func applyKnobs() (k knobs, err error) {
	k.fault = exitFault(os.Getenv("STANDIN_EXIT"))
	if !slices.Contains([]exitFault{"", refuseExit, shrinkTranscript, moveToBackground, misnameSession}, k.fault) {
		return k, fmt.Errorf("STANDIN_EXIT: %q is not refuse, shrink, background or misname", k.fault)
	}
	if k.delay, err = time.ParseDuration(cmp.Or(os.Getenv("STANDIN_EXIT_DELAY"), "0")); err != nil {
		return k, fmt.Errorf("STANDIN_EXIT_DELAY: %w", err)
	}
	if k.lag, err = time.ParseDuration(cmp.Or(os.Getenv("STANDIN_KEY_DELAY"), "0")); err != nil {
		return k, fmt.Errorf("STANDIN_KEY_DELAY: %w", err)
	}
	if err := hold(os.Getenv("STANDIN_HOLD_MIB")); err != nil {
		return k, fmt.Errorf("STANDIN_HOLD_MIB: %w", err)
	}
	if os.Getenv("STANDIN_BURN_CPU") != "" {
		go burn()
	}
	return k, nil
}

// hold dirties pages outside Go's heap, where no collector can give them back.
func hold(mib string) error {
	n, err := strconv.Atoi(cmp.Or(mib, "0"))
	if err != nil || n == 0 {
		return err
	}
	pages, err := syscall.Mmap(-1, 0, n<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	for i := 0; i < len(pages); i += os.Getpagesize() {
		pages[i] = 1
	}
	return err
}

// burn counts CPU time, not wall time, so that it uses its share on a crowded machine too.
func burn() {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for range time.Tick(100 * time.Millisecond) {
		for now, until := used(), used()+20*time.Millisecond; now < until; {
			now = used()
		}
	}
}
