package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// An agent kills its commands and all their descendants as it exits, but answers a
// command that ends first with a call to the model. So "reaper park" hands its work
// to an orphan, and waits.

// fromFlag tells the orphan the pid of the command that waits for it.
const fromFlag = "from-pid"

// The orphan's pipes. Descriptor 3 only carries standard input past the shell.
const (
	resultFD = 4 // it writes its exit code here, as one byte
	wantedFD = 5 // it reads end of file here once it has been interrupted
)

// handToOrphan runs this same command as nobody's child, and exits as that does.
func (a *app) handToOrphan(ctx context.Context) error {
	argv, err := a.self(append([]string{fmt.Sprintf("--%s=%d", fromFlag, os.Getpid())}, arguments(os.Args)...)...)
	if err != nil {
		return err
	}
	result, theirResult, err := os.Pipe()
	if err != nil {
		return err
	}
	theirWanted, wanted, err := os.Pipe()
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = wanted.Close() })

	cmd := exec.Command("/bin/sh", append([]string{"-c", `"$@" <&3 3<&- &`, "sh"}, argv...)...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdout, os.Stderr, []*os.File{os.Stdin, theirResult, theirWanted}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(cmd.Run(), theirResult.Close()); err != nil {
		return err
	}

	var code [1]byte
	if _, err := io.ReadFull(result, code[:]); err != nil {
		return errors.New(`the park was cut short; "reaper status" shows where it stands`)
	}
	os.Exit(int(code[0]))
	return nil
}

// asOrphan is the other end of handToOrphan.
func (a *app) asOrphan(ctx context.Context, work func(context.Context) error) error {
	syscall.CloseOnExec(resultFD)
	syscall.CloseOnExec(wantedFD)
	// Whoever was reading goes with the agent.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)

	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(wantedFD, "wanted")) // however it ends, nobody waits
		interrupt()
	}()

	code := 0
	if err := work(ctx); err != nil {
		a.err.Say("reaper: %v", err)
		code = exitCode(err)
	}
	_, _ = os.NewFile(resultFD, "result").Write([]byte{byte(code)}) // its reader may be gone
	return nil
}
