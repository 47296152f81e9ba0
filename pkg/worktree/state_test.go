package worktree

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInspect(t *testing.T) {
	const pushed = "git init -q --bare ../origin.git && git remote add origin ../origin.git && git push -qu origin main && "
	const commit = "git commit -q --allow-empty -m Second"
	for _, tc := range []struct {
		name, script, dir, root string
		want                    State
	}{
		{"from a subfolder", "mkdir sub", "app/sub", "app", State{Branch: "main"}},
		{"through a symlink", "mkdir sub && ln -s app/sub ../link", "link", "app", State{Branch: "main"}},
		{"dirty", "git config status.showUntrackedFiles no; echo x >README; touch 'a\nb' '# c'", "app", "app", State{Branch: "main", Dirty: 3}},
		{"detached", "git checkout -q --detach", "app", "app", State{}},
		{"ahead of upstream", pushed + commit, "app", "app", State{Branch: "main", Ahead: 1}},
		{"never pushed", pushed + "git switch -qc topic && " + commit + " && " + commit, "app", "app", State{Branch: "topic", Ahead: 2}},
		{"linked", "git worktree add -q ../feat", "feat", "feat", State{Branch: "feat", Linked: true}},
		{"linked to a bare repository", "git clone -q --bare . ../app.git && git -C ../app.git worktree add -q ../feat", "feat", "feat", State{Branch: "feat", Linked: true}},
		{"no commit yet", "rm -rf .git && git init -q", "app", "app", State{Branch: "main", Dirty: 1}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			repo := newRepo(t)
			sh(t, repo, tc.script)
			want := tc.want
			want.Root, want.Repository = filepath.Join(repo, "..", tc.root), "app"
			want.LastCommit, _ = trySh(t, want.Root, "git log -1 --format='%h %s'")
			t.Setenv("GIT_DIR", "/elsewhere")
			got, err := Inspect(t.Context(), filepath.Join(repo, "..", tc.dir))
			must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestInspectOutsideAWorkingTree(t *testing.T) {
	repo := newRepo(t)
	for _, dir := range []string{filepath.Dir(repo), filepath.Join(repo, ".git")} {
		if got, err := Inspect(t.Context(), dir); err != nil || got != (State{}) {
			t.Errorf("Inspect(%s) = %+v, %v", dir, got, err)
		}
	}
	for _, dir := range []string{"", filepath.Join(repo, "gone")} {
		if _, err := Inspect(t.Context(), dir); err == nil {
			t.Errorf("Inspect(%q) gave no error", dir)
		}
	}
}

func TestInspectWritesAndRunsNothing(t *testing.T) {
	repo := newRepo(t)
	for _, name := range []string{"monitor", "filter", "post-index-change"} {
		write(t, repo, ".git/hooks/"+name, "#!/bin/sh\ntouch .git/ran-"+name+"\n[ "+name+" != filter ] || cat\n")
	}
	write(t, repo, ".git/info/attributes", "* filter=a.b\n")
	sh(t, repo, `git config core.fsmonitor .git/hooks/monitor; git config filter.a.b.clean .git/hooks/filter
		git config filter.a.b.required true; touch -t 200101010000 README .git`)
	before := modTimes(t, repo)
	_, err := Inspect(t.Context(), repo)
	must(t, err)
	if diff := cmp.Diff(before, modTimes(t, repo)); diff != "" {
		t.Error(diff)
	}
	if ran := sh(t, repo, "git status >/dev/null; ls .git | grep -c ^ran-"); ran != "3" {
		t.Errorf("a plain git status ran %s of the 3 programs, so this test proves too little", ran)
	}
}

func TestOldGitIsRefused(t *testing.T) {
	repo, bin := newRepo(t), t.TempDir()
	write(t, bin, "git", "#!/bin/sh\necho \"$2\"; pwd")
	t.Setenv("PATH", bin)
	if state, err := Inspect(t.Context(), repo); !said(err, "2.31") || state.Root != "" {
		t.Errorf("Inspect = %+v, %v", state, err)
	}
}

// The messages and exit codes are those of gh 2.23 and 2.102.
func TestFindPullRequest(t *testing.T) {
	for _, tc := range []struct {
		name, gh, wantErr string
		want              *PullRequest
	}{
		{
			name: "open", gh: `echo '{"number":7,"state":"OPEN","title":"Add it","url":"https://github.com/o/r/pull/7"}'`,
			want: &PullRequest{Number: 7, State: "OPEN", Title: "Add it", URL: "https://github.com/o/r/pull/7"},
		},
		{name: "not installed"},
		{name: "none", gh: `echo 'no pull requests found for branch "main"' >&2; exit 1`},
		{name: "no remote", gh: `echo 'no git remotes found' >&2; exit 1`},
		{name: "detached", gh: `echo 'could not determine current branch: failed to run git: not on any branch' >&2; exit 1`},
		{name: "not GitHub", gh: `echo 'none of the git remotes configured for this repository point to a known GitHub host.' >&2; exit 1`},
		{name: "logged out", gh: `echo 'To get started with GitHub CLI, please run:  gh auth login' >&2; exit 4`, wantErr: "gh auth login"},
		{name: "junk", gh: `echo hello`, wantErr: "reading the answer"},
		{name: "empty", gh: `echo {}`, wantErr: "no number"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("PATH", dir)
			if tc.gh != "" {
				write(t, dir, "gh", "#!/bin/sh\n"+tc.gh)
			}
			got, err := FindPullRequest(t.Context(), dir)
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Errorf("error = %v, want %q", err, tc.wantErr)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFindPullRequestGivesUp(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	write(t, dir, "gh", "#!/bin/sh\nexec /bin/sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), ghTimeout/100)
	defer cancel()
	if _, err := FindPullRequest(ctx, dir); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v", err)
	}
}
