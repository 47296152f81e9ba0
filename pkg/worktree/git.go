// Package worktree looks after the git working tree of a shelved session: it
// reads its state, holds it against removal, leaves a notice in it, and removes
// what a build would make again.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// tree is one working tree. Its paths are absolute and hold no symlink.
type tree struct {
	root      string
	gitDir    string // this tree's own
	commonDir string // the repository's
}

func (t tree) linked() bool { return t.gitDir != t.commonDir }

var errNoTree = errors.New("not a git working tree")

// find returns the working tree that holds dir, or errNoTree.
func find(ctx context.Context, dir string) (tree, error) {
	if !filepath.IsAbs(dir) {
		return tree{}, fmt.Errorf("%q is not an absolute path", dir)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return tree{}, err
	}
	if !belowDotGit(dir) {
		return tree{}, errNoTree
	}
	// One question a run, since a path may hold the newline that separates answers.
	var paths [3]string
	for i, question := range []string{"--show-toplevel", "--git-dir", "--git-common-dir"} {
		out, err := git(ctx, dir, "rev-parse", "--path-format=absolute", question)
		if said(err, "not a git repository (or any", "must be run in a work tree") {
			return tree{}, errNoTree
		} else if err != nil {
			return tree{}, err
		}
		// An older git prints back the flag that it does not know, and succeeds.
		if paths[i] = strings.TrimSuffix(out, "\n"); !filepath.IsAbs(paths[i]) {
			return tree{}, errors.New("git 2.31 or later is needed")
		}
	}
	return tree{root: paths[0], gitDir: paths[1], commonDir: paths[2]}, nil
}

// open returns the working tree whose top is root. A folder that has stopped
// being one must not be taken for the repository around it.
func open(ctx context.Context, root string) (tree, error) {
	t, err := find(ctx, root)
	if err != nil && !errors.Is(err, errNoTree) {
		return tree{}, err
	}
	if err != nil || !sameFile(root, t.root) {
		return tree{}, fmt.Errorf("%s: %w", root, errNoTree)
	}
	return t, nil
}

// belowDotGit spares people who have no git from running it: on a Mac without
// the developer tools, that opens an installer.
func belowDotGit(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return true
	}
	parent := filepath.Dir(dir)
	return parent != dir && belowDotGit(parent)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// git asks git a question in such a way that it takes no lock, runs no hook or
// file monitor, and fetches nothing.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	return gitWith(ctx, dir, nil, args...)
}

// setting overrides one key of git's configuration.
type setting struct{ key, value string }

func gitWith(ctx context.Context, dir string, settings []setting, args ...string) (string, error) {
	settings = append([]setting{
		{"core.fsmonitor", ""}, // before git 2.35, "false" would name a program
		{"core.hooksPath", os.DevNull},
		{"log.showSignature", "false"},
		{"protocol.allow", "never"},
	}, settings...)
	env := []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return run(ctx, dir, env, "git", args...)
}

// gitAgrees runs a command whose exit status 1 means "no".
func gitAgrees(ctx context.Context, dir string, args ...string) (bool, error) {
	_, err := git(ctx, dir, args...)
	if exitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

func run(ctx context.Context, dir string, env []string, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), redirectsGit), []string{"LC_ALL=C"}, env)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err == nil {
		return string(out), nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if text := strings.TrimSpace(stderr.String()); text != "" {
		err = fmt.Errorf("%w: %s", err, text)
	}
	return "", fmt.Errorf("%s %s in %s: %w", name, args[0], dir, err)
}

// redirectsGit picks out variables, such as the GIT_DIR that a hook inherits,
// that would make git answer for another tree or read paths another way.
func redirectsGit(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(name, "GIT_") &&
		!slices.Contains([]string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"}, name)
}

func exitedWith(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// said reports whether err carries one of a program's messages.
func said(err error, messages ...string) bool {
	return err != nil && slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(err.Error(), m) })
}

// records splits the output of a command run with -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
