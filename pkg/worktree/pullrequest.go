package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

const ghTimeout = 5 * time.Second

// PullRequest is the pull request of a branch.
type PullRequest struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	URL    string `json:"url"`
	// State is OPEN, CLOSED or MERGED.
	State string `json:"state"`
}

// FindPullRequest asks gh, for 5 s at most, about the branch checked out at root.
// It returns nil if there is no pull request, no branch, no GitHub remote or no gh.
func FindPullRequest(ctx context.Context, root string) (*PullRequest, error) {
	if root == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	plain := []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "GH_REPO=", "CLICOLOR_FORCE=0", "NO_COLOR=1"}
	out, err := run(ctx, root, plain, "gh", "pr", "view", "--json", "number,title,url,state")
	// gh exits with 1 for "none" as for a failure: only its words tell them apart.
	if errors.Is(err, exec.ErrNotFound) ||
		said(err, "no pull requests found", "not on any branch", "no git remotes found", "none of the git remotes") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var pr PullRequest
	if err := json.Unmarshal([]byte(out), &pr); err != nil {
		return nil, fmt.Errorf("reading the answer of gh pr view: %w", err)
	}
	if pr.Number == 0 {
		return nil, errors.New("the answer of gh pr view has no number")
	}
	return &pr, nil
}
