package resume

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
)

// execLockTimeout is the longest that another reaper keeps someone from their session.
const execLockTimeout = 10 * time.Second

// Exec readies the command in a typed line to be run by this very process, which has
// the variables present. It fails only if the conversation is open already, there is
// no such program, or a wake that pressed Enter should not go on.
func Exec(ctx context.Context, w *world.World, argv, present []string) (Start, error) {
	if len(argv) == 0 {
		return Start{}, errors.New("there is no command to run")
	}
	record, at, err := recordIn(w, argv)
	argv, toSend := joinReply(w, record, argv, at)
	if err != nil {
		w.Log.Warnf("warning: %v, so it gets this shell's environment", err)
		if toSend != "" {
			w.Log.Warn("warning: type your reply again")
		}
		command, _, err := rebuild(ctx, w, shelf.Record{}, argv, present, true)
		return Start{Command: command}, err
	}

	if unlock, err := lock(ctx, w, record.ID, execLockTimeout); err != nil {
		w.Log.Warnf("warning: %v", err)
	} else {
		defer unlock()
	}
	if now, err := w.Store.Load(record.ID); err == nil {
		record = now
	}
	if err := readyAnyway(ctx, w, record); err != nil {
		return Start{}, err
	}
	start, err := claim(ctx, w, record, argv, present, model.ResumeOptions{})
	start.Reply = toSend
	return start, err
}

var (
	conversationID = regexp.MustCompile(`^(?:[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|ses_\w+)$`)
	flagName       = regexp.MustCompile(`^--?[A-Za-z]`)
	errNoRecord    = errors.New("there is no record of this session")
)

// recordIn finds the conversation's id in a command line, and its record. at is -1 if there is no id.
func recordIn(w *world.World, argv []string) (record shelf.Record, at int, err error) {
	at, err = -1, errNoRecord
	var passed []string
	for i, word := range argv {
		found, unreadable := w.Store.Load(word)
		// A launcher or a flag may be given an id of its own, and a reply may name another session.
		if unreadable == nil && givenAll(found.Launch, passed) {
			return found, i, nil
		}
		if !conversationID.MatchString(word) {
			continue
		}
		if passed = append(passed, word); at >= 0 {
			continue
		}
		if at = i; !errors.Is(unreadable, fs.ErrNotExist) {
			err = fmt.Errorf("its record cannot be read (%w)", unreadable)
		}
	}
	return shelf.Record{}, at, err
}

// givenAll reports whether each of words is in the command that resumes a launch.
func givenAll(launch agent.Launch, words []string) bool {
	command := shell.Launched(launch, launch.Resume)
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(command, word) })
}

// joinReply is withReply for the words that were typed after the id, unless they are flags.
func joinReply(w *world.World, record shelf.Record, argv []string, at int) (whole []string, toSend string) {
	words := argv[at+1:]
	if at < 0 || len(words) == 0 || flagName.MatchString(words[0]) || words[0] == "--" {
		return argv, ""
	}
	var traits agent.Traits
	for _, kind := range w.Agents {
		name := kind.Traits().Name
		if name == record.Agent || record.Agent == "" && slices.ContainsFunc(argv[:at], func(word string) bool { return filepath.Base(word) == name }) {
			traits = kind.Traits()
		}
	}
	return withReply(w, argv[:at+1], traits, strings.Join(words, " "))
}
