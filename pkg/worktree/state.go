package worktree

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// State is how a working tree stood at one moment. It is zero outside a repository.
type State struct {
	Root       string `json:"root,omitempty"`
	Repository string `json:"repository,omitempty"`
	// Linked is set for a tree that "git worktree add" made.
	Linked bool `json:"linked,omitempty"`
	// Branch is "" when HEAD is detached.
	Branch string `json:"branch,omitempty"`
	// Ahead counts the commits that the upstream lacks or, without an upstream,
	// those that no remote has. It is 0 where there is no remote branch.
	Ahead int `json:"ahead,omitempty"`
	// Dirty counts changed and untracked paths. An untracked folder counts once.
	Dirty int `json:"dirty,omitempty"`
	// LastCommit is a short hash and a subject.
	LastCommit string `json:"last_commit,omitempty"`
	// PullRequest is left for the caller to fill from FindPullRequest.
	PullRequest *PullRequest `json:"pull_request,omitempty"`
}

// Inspect reads the state of the working tree that holds dir, an absolute path.
// It writes nothing, uses no network, and runs no hook, filter or file monitor.
// With an error, it returns what it had learnt by then.
func Inspect(ctx context.Context, dir string) (State, error) {
	t, err := find(ctx, dir)
	if errors.Is(err, errNoTree) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	state := State{Root: t.root, Repository: t.repositoryName(), Linked: t.linked()}
	status, err := t.status(ctx)
	if err != nil {
		return state, err
	}
	state.Branch, state.Ahead, state.Dirty = status.branch, status.ahead, status.dirty
	if status.unborn {
		return state, nil
	}
	commit, err := git(ctx, t.root, "log", "-1", "--no-color", "--encoding=UTF-8", "--format=%h %s", "HEAD", "--")
	if err != nil {
		return state, err
	}
	state.LastCommit = strings.TrimSpace(commit)
	if !status.hasUpstream {
		state.Ahead, err = t.unpushed(ctx)
	}
	return state, err
}

// Root returns the top of the working tree that holds dir, or "" if git knows of none.
func Root(ctx context.Context, dir string) string {
	t, _ := find(ctx, dir) // with an error it is zero
	return t.root
}

// repositoryName is "app" for app/.git, app/.bare and app.git alike.
func (t tree) repositoryName() string {
	if !t.linked() {
		return filepath.Base(t.root)
	}
	name := filepath.Base(t.commonDir)
	if name == ".git" || name == ".bare" {
		return filepath.Base(filepath.Dir(t.commonDir))
	}
	return strings.TrimSuffix(name, ".git")
}

type status struct {
	branch              string
	unborn, hasUpstream bool
	ahead, dirty        int
}

func (t tree) status(ctx context.Context) (status, error) {
	noFilters, err := t.filtersOff(ctx)
	if err != nil {
		return status{}, err
	}
	out, err := gitWith(ctx, t.root, noFilters,
		"status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--no-renames", "--untracked-files=normal")
	if err != nil {
		return status{}, err
	}
	var s status
	for _, record := range records(out) {
		header, isHeader := strings.CutPrefix(record, "# ")
		key, value, _ := strings.Cut(header, " ")
		switch {
		case !isHeader:
			s.dirty++
		case key == "branch.oid":
			s.unborn = value == "(initial)"
		case key == "branch.head" && value != "(detached)":
			s.branch = value
		case key == "branch.ab":
			_, err := fmt.Sscanf(value, "+%d", &s.ahead)
			s.hasUpstream = err == nil
		}
	}
	return s, nil
}

// filtersOff returns the settings that stop "git status" from running content
// filters, which may write: Git LFS stores each file that it is shown. The price
// is that a filtered file counts as dirty when only its time has changed.
func (t tree) filtersOff(ctx context.Context) ([]setting, error) {
	out, err := git(ctx, t.root, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process|required)$`)
	if err != nil && !exitedWith(err, 1) {
		return nil, err
	}
	var settings []setting
	for _, key := range records(out) {
		settings = append(settings, setting{key: key})
	}
	return settings, nil
}

func (t tree) unpushed(ctx context.Context) (int, error) {
	remote, err := git(ctx, t.root, "for-each-ref", "--count=1", "refs/remotes")
	if err != nil || remote == "" {
		return 0, err
	}
	count, err := git(ctx, t.root, "rev-list", "--count", "HEAD", "--not", "--remotes", "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(count))
}
