package worktree

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/proctree"
)

var rebuildable = []string{"node_modules", "target/", ".venv", "vendor/bundle", ""}

func TestCleanRemovesWhatCanBeRebuilt(t *testing.T) {
	repo := newRepo(t)
	write(t, repo, ".gitignore", "node_modules\n/target/\nbundle/\n.env\ndata/\nmy_node_modules\n")
	write(t, repo, ".venv/.gitignore", "*\n")
	want := []string{".venv", ":odd [*]\nname/node_modules", "node_modules", "target", "vendor/bundle", "web/node_modules"}
	for _, dir := range want {
		write(t, repo, dir+"/node_modules/built", "x")
	}
	for _, proof := range []string{".venv/pyvenv.cfg", ":odd [*]\nname/package.json", "package.json", "Cargo.toml", "Gemfile", "web/node_modules/.modules.yaml"} {
		write(t, repo, proof, "")
	}
	kept := []string{".env", "data/set", "data/node_modules/x", "bundle/x", "my_node_modules/x", "web/index.js", "../outside/x"}
	for _, name := range kept {
		write(t, repo, name, "x")
	}
	sh(t, repo, "ln -s ../../outside node_modules/link")

	before := modTimes(t, repo)
	plan, err := PlanClean(t.Context(), repo, rebuildable)
	must(t, err)
	if diff := cmp.Diff(before, modTimes(t, repo)); diff != "" {
		t.Errorf("planning changed the tree:\n%s", diff)
	}
	done, err := Clean(t.Context(), repo, rebuildable)
	must(t, err)
	if diff := cmp.Diff(plan, done); diff != "" {
		t.Errorf("the plan was not followed:\n%s", diff)
	}
	var got []string
	for _, removed := range done.Removed {
		got = append(got, removed.Path)
		if exists(repo, removed.Path) {
			t.Errorf("%s is still there", removed.Path)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff, done.Notes)
	}
	for _, name := range kept {
		if !exists(repo, name) {
			t.Errorf("%s is gone", name)
		}
	}
}

func TestCleanGuards(t *testing.T) {
	for name, script := range map[string]string{
		"not ignored":           "rm .gitignore",
		"only its files are":    "echo precious >.gitignore",
		"a blank CRLF line":     `printf 'precious\r\n\r\n' >.gitignore`,
		"a line of spaces":      `printf 'precious\n  \n' >.gitignore`,
		"one file is not":       "printf 'target/*\\n!target/precious\\n' >.gitignore",
		"a tracked file":        "touch target/other && git add -f target/precious",
		"is a repository":       "git init -q target",
		"holds a repository":    "git init -q target/deep/dep",
		"holds a bare one":      "git init -q --bare target/cache",
		"holds a worktree":      "git worktree add -q target/wt",
		"a symlink":             "mv target ../real && ln -s ../real target",
		"a symlink in the tree": "mv target real && ln -s real target",
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepo(t)
			write(t, repo, ".gitignore", "target\n")
			write(t, repo, "Cargo.toml", "")
			write(t, repo, "target/precious", "x")
			sh(t, repo, script)
			done, err := Clean(t.Context(), repo, rebuildable)
			must(t, err)
			if len(done.Removed) > 0 || !exists(repo, "target/precious") {
				t.Errorf("removed %v", done.Removed)
			}
		})
	}
}

func TestCleanStaysOutOfNestedTreesAndLinkedFolders(t *testing.T) {
	repo := newRepo(t)
	write(t, repo, ".gitignore", "node_modules\n")
	sh(t, repo, "git worktree add -q inner && mkdir ../shared && ln -s ../shared shared")
	write(t, repo, "inner/node_modules/.package-lock.json", "{}")
	write(t, repo, "shared/node_modules/.package-lock.json", "{}")
	if done, err := Clean(t.Context(), repo, rebuildable); err != nil || done.Removed != nil {
		t.Errorf("Clean = %+v, %v", done, err)
	}
}

func TestCleanCountsOnlySpaceThatIsFreed(t *testing.T) {
	const size = 1 << 20
	repo := newRepo(t)
	write(t, repo, ".gitignore", "target\n")
	write(t, repo, "Cargo.toml", "")
	for _, name := range []string{"target/twice", "target/in-store"} {
		noise := make([]byte, size) // some file systems compress
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		write(t, repo, name, string(noise))
	}
	sh(t, repo, "ln target/twice target/again && ln target/in-store ../store")
	done, err := Clean(t.Context(), repo, rebuildable)
	must(t, err)
	if len(done.Removed) != 1 || done.Removed[0].Bytes/size != 1 {
		t.Errorf("removed %+v, want 1 MiB", done.Removed)
	}
}

func TestWorksIn(t *testing.T) {
	for _, tc := range []struct {
		p    proctree.Detail
		want bool
	}{
		{proctree.Detail{Dir: "/code/app"}, true},
		{proctree.Detail{Dir: "/code/app/src"}, true},
		{proctree.Detail{Dir: "/", Exe: "/code/app/target/server"}, true},
		{proctree.Detail{Dir: "/", Argv: []string{"node", "/code/app/node_modules/.bin/vite"}}, true},
		{proctree.Detail{Dir: "/", Argv: []string{"ls", "--project=/code/app"}}, true},
		{proctree.Detail{Dir: "/code/app2", Argv: []string{"ls", "/code"}}, false},
		{proctree.Detail{}, false},
	} {
		if got := WorksIn("/code/app", tc.p); got != tc.want {
			t.Errorf("WorksIn(%+v) = %v", tc.p, got)
		}
	}
}
