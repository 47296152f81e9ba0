// Hog plays a build: workers that between them fill memory at a steady rate, and
// that all need their share at the same moment. It fails if one is killed.
//
// It prints "started" when the workers begin, "rate MIB/S" when they are a quarter
// full, "full SECONDS" when they are full, and "finished" once they have ended.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var (
	size     = flag.Int("size", 64, "MiB to fill")
	rate     = flag.Float64("rate", 64, "MiB to fill each second")
	workers  = flag.Int("workers", 1, "processes to share the work")
	hold     = flag.Duration("hold", time.Second, "how long to keep it all")
	limit    = flag.Duration("limit", time.Hour, "how long the workers may take before they are killed")
	huge     = flag.Bool("huge", false, "ask for huge pages, which fill many times faster")
	isWorker = flag.Bool("worker", false, "be one of the workers")
)

func main() {
	flag.Parse()
	run := build
	if *isWorker {
		run = work
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// worker writes a byte when it is ready, a quarter full and full. It starts on
// reading one, and ends with its input.
type worker struct {
	*exec.Cmd
	orders  io.WriteCloser
	reports io.Reader
}

func startWorker() (w worker, err error) {
	w.Cmd = exec.Command(os.Args[0], append(os.Args[1:], "-worker")...)
	if w.orders, err = w.StdinPipe(); err != nil {
		return w, err
	}
	if w.reports, err = w.StdoutPipe(); err != nil {
		return w, err
	}
	return w, w.Start()
}

func build() (err error) {
	team := make([]worker, *workers)
	for i := range team {
		if team[i], err = startWorker(); err != nil {
			return err
		}
	}
	if err := hearFrom(team); err != nil {
		return err
	}
	fmt.Println("started")
	start := time.Now()
	for _, w := range team {
		if _, err := w.orders.Write([]byte{0}); err != nil {
			return err
		}
	}
	if err := hearFrom(team); err != nil {
		return err
	}
	fmt.Printf("rate %.0f\n", float64(*size)/4/time.Since(start).Seconds())
	if err := hearFrom(team); err != nil {
		return err
	}
	fmt.Printf("full %.1f\n", time.Since(start).Seconds())
	time.Sleep(*hold)
	for _, w := range team {
		if err := errors.Join(w.orders.Close(), w.Wait()); err != nil {
			return err
		}
	}
	fmt.Println("finished")
	return nil
}

func hearFrom(team []worker) error {
	for _, w := range team {
		if _, err := w.reports.Read(make([]byte, 1)); err != nil {
			return fmt.Errorf("a worker died: %w", w.Wait())
		}
	}
	return nil
}

// dieAfter leaves it to the kernel: a machine that thrashes may run none of our code for minutes.
func dieAfter(d time.Duration) error {
	event := struct { // struct sigevent; the zeros are SIGEV_SIGNAL
		value  uintptr
		signal int32
		_      [52]byte
	}{signal: int32(unix.SIGKILL)}
	var timer int32
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(d.Nanoseconds())}
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	if errno == 0 {
		_, _, errno = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
	}
	if errno != 0 {
		return fmt.Errorf("setting a timer: %w", errno)
	}
	return nil
}

func work() error {
	const step = 2 << 20
	share := *size << 20 / *workers &^ (4*os.Getpagesize() - 1)
	memory, err := syscall.Mmap(-1, 0, share, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return err
	}
	if *huge {
		if err := unix.Madvise(memory, unix.MADV_HUGEPAGE); err != nil {
			return err
		}
	}
	fmt.Print(".")
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return err
	}
	if err := dieAfter(*limit); err != nil {
		return err
	}
	start, seconds := time.Now(), float64(*size) / *rate
	for i := 0; i < share; i += os.Getpagesize() {
		memory[i] = 1
		filled := i + os.Getpagesize()
		if filled%step == 0 {
			time.Sleep(time.Duration(seconds*float64(filled)/float64(share)*float64(time.Second)) - time.Since(start))
		}
		if filled == share/4 || filled == share {
			fmt.Print(".")
		}
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
