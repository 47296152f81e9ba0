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

// detached returns a command that starts reaper as nobody's child, and ends at once.
// A child of an agent would count as its work.
func (a *app) detached(args ...string) (*exec.Cmd, error) {
	argv, err := a.self(args...)
	if err != nil {
		return nil, err
	}
	// Descriptor 9 carries standard input past the shell, which would give it /dev/null.
	cmd := exec.Command("/bin/sh", append([]string{"-c", `exec 9<&0; "$@" <&9 9<&- &`, "sh"}, argv...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}

// detach leaves another reaper to work unseen, outside the session's directory.
func (a *app) detach(args ...string) error {
	cmd, err := a.detached(args...)
	if err != nil {
		return err
	}
	cmd.Dir = a.shelf.Dir()
	return cmd.Run()
}

// An agent kills its commands and all their descendants as it exits, but answers a
// command that ends first with a call to the model. So "reaper park" hands its work
// to a detached reaper, and waits.

// fromFlag tells the detached reaper the pid of the command that waits for it.
const fromFlag = "from-pid"

// The detached reaper's pipes.
const (
	resultFD = 3 // it writes its exit code here, as one byte
	wantedFD = 4 // it reads end of file here once it has been interrupted
)

// handOff runs this same command as nobody's child, and exits as that does.
func (a *app) handOff(ctx context.Context) error {
	cmd, err := a.detached(append([]string{fmt.Sprintf("--%s=%d", fromFlag, os.Getpid())}, arguments(os.Args)...)...)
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

	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.ExtraFiles = []*os.File{theirResult, theirWanted}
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

// takeOver is the other end of handOff.
func (a *app) takeOver(ctx context.Context, work func(context.Context) error) error {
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
