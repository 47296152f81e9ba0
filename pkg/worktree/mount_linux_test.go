package worktree

import (
	"os"
	"os/exec"
	"testing"
)

func TestCleanKeepsABindMount(t *testing.T) {
	if os.Getenv("OWN_MOUNTS") == "" {
		own := []string{"--map-root-user", "--mount", "env", "OWN_MOUNTS=1"}
		if exec.Command("unshare", own...).Run() != nil {
			t.Skip("no mount namespace can be made here")
		}
		if out, err := exec.Command("unshare", append(own, os.Args[0], "-test.run", t.Name())...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	repo := newRepo(t)
	write(t, repo, ".gitignore", "target\n")
	write(t, repo, "Cargo.toml", "")
	write(t, repo, "../data/precious", "x")
	sh(t, repo, "mkdir -p target/data && mount --bind ../data target/data")
	defer sh(t, repo, "umount target/data")
	if done, err := Clean(t.Context(), repo, rebuildable); err != nil || done.Removed != nil || !exists(repo, "../data/precious") {
		t.Errorf("Clean = %+v, %v", done, err)
	}
}
