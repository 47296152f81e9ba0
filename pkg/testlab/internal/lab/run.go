package lab

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// Main is the TestMain of a package that uses labs:
//
//	func TestMain(m *testing.M) { lab.Main(m) }
func Main(m interface{ Run() int }) {
	sealIfReal()
	flag.Parse()
	leftOut := "^(Test|Benchmark)Real"
	if Real() {
		leftOut = "^(Test|Benchmark)Standin"
	}
	if chosen := flag.Lookup("test.skip").Value.String(); chosen != "" {
		leftOut += "|" + chosen
	}
	if err := flag.Set("test.skip", leftOut); err != nil {
		log.Fatal(err)
	}

	// go test runs no clean-up when it is interrupted, and tmux would live on.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	code := make(chan int)
	go func() { code <- m.Run() }()
	exit := 1
	select {
	case exit = <-code:
	case <-signals:
		abandonLabs()
	}
	_ = os.RemoveAll(builtDir) // it is a temporary folder
	os.Exit(exit)
}

// Run is for a program that is not a test; call it once, first thing in main. It
// calls body and then the clean-ups, also after a failure or an interrupt, and
// returns the first failure.
func Run(body func(T)) error {
	sealIfReal()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed standard output must not end the program before its clean-ups. It is
	// no interrupt: the mock API raises the same signal when an agent hangs up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	r := &runner{}
	select {
	case <-r.start(func() { body(r) }):
	case <-ctx.Done():
		r.fail(errors.New("interrupted"))
	}
	r.mu.Lock()
	cleanups := r.cleanups
	r.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		<-r.start(cleanup)
	}
	r.fail(os.RemoveAll(builtDir))
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}

// runner is the T of Run.
type runner struct {
	mu       sync.Mutex
	cleanups []func()
	failure  error
}

func (r *runner) Helper() {}

func (r *runner) Logf(format string, args ...any) { log.Printf(format, args...) }

func (r *runner) Fatalf(format string, args ...any) {
	r.fail(fmt.Errorf(format, args...))
	runtime.Goexit()
}

func (r *runner) Cleanup(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, f)
}

func (r *runner) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == nil {
		r.failure = err
	}
}

// start calls f on a goroutine of its own, which Fatalf may end.
func (r *runner) start(f func()) (done chan struct{}) {
	done = make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

// sealIfReal returns only in a process that may go on to start agents.
func sealIfReal() {
	if !Real() {
		return
	}
	if err := seal(); err != nil {
		log.Fatalf("lab: sealing off the real agents: %v", err)
	}
}
