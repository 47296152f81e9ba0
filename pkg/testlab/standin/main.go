// Standin plays Claude Code for tests. It draws the same screens, writes the
// same registry and transcript files, and talks to the same API, but starts in
// milliseconds. The scenario package checks it against the real program.
//
// The environment makes it do what the real one cannot be told to:
//
//	STANDIN_HOLD_MIB=N        really hold N MiB of memory
//	STANDIN_BURN_CPU=1        use about a fifth of a core
//	STANDIN_KEY_DELAY=1s      take that long to notice keys, as when swapped out
//	STANDIN_EXIT_DELAY=2s     take that long to exit
//	STANDIN_EXIT=refuse       ignore /exit, SIGTERM and SIGHUP
//	STANDIN_EXIT=shrink       cut the transcript to a quarter on exit
//	STANDIN_EXIT=background   on /exit, leave the session running in a detached process
//	STANDIN_EXIT=misname      give another session's id in the exit hint
//	STANDIN_NUDGE=TEXT        the prompt of the turn that SIGUSR1 starts, with no key pressed
//
// It has no vim keys, hooks, plugins or compaction, and its cron jobs never fire.
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
)

const version = "2.1.358"

func main() {
	code, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(args []string) (int, error) {
	opts, err := parseOptions(args)
	switch {
	case err != nil:
		return 0, err
	case opts.has("version"):
		fmt.Println(version, "(Claude Code)")
		return 0, nil
	case opts.has("print"):
		return printReply(opts)
	}
	s, err := openSession(opts)
	if err != nil {
		return 0, err
	}
	if os.Getenv(detachedVar) != "" {
		return s.runDetached(), nil
	}
	return s.run()
}

// printReply is claude -p.
func printReply(opts options) (int, error) {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return 0, err
	}
	prompt := strings.TrimSpace(opts.prompt + "\n" + string(input))
	req := newRequest(opts, modelID(opts.value("model")), []message{userText(prompt)})
	reply, err := req.send(context.Background(), newUUID(), "sdk-cli")
	if err != nil {
		fmt.Println(err)
		return 1, nil
	}
	fmt.Println(reply.Text)
	return 0, nil
}

// must ends the program on a failure that the real one has no answer to either.
func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "stand-in:", err)
		os.Exit(70)
	}
}

func randomHex(digits int) string {
	b := make([]byte, digits)
	_, _ = rand.Read(b) // documented never to fail
	return fmt.Sprintf("%x", b)[:digits]
}

func newUUID() string {
	return randomHex(8) + "-" + randomHex(4) + "-4" + randomHex(3) + "-8" + randomHex(3) + "-" + randomHex(12)
}
