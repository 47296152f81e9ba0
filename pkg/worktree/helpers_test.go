package worktree

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// newRepo returns a repository called "app" with one commit, under a sealed HOME.
func newRepo(t *testing.T) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	write(t, home, ".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
	repo := filepath.Join(home, "it's my code", "app")
	write(t, repo, "README", "app\n")
	sh(t, repo, "git init -q && git add . && git commit -qm 'First commit'")
	return repo
}

func newLinked(t *testing.T, repo, name string) string {
	t.Helper()
	sh(t, repo, "git worktree add -q ../"+name)
	return filepath.Join(filepath.Dir(repo), name)
}

func trySh(t *testing.T, dir, script string) (string, error) {
	t.Helper()
	out, err := run(t.Context(), dir, nil, "sh", "-c", script)
	return strings.TrimSpace(out), err
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	out, err := trySh(t, dir, script)
	must(t, err)
	return out
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return string(content)
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// modTimes shows any write under dir, even of a file that is gone again.
func modTimes(t *testing.T, dir string) map[string]int64 {
	t.Helper()
	times := map[string]int64{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			times[path] = info.ModTime().UnixNano()
		}
		return err
	}))
	return times
}

func deadPID(t *testing.T) int {
	t.Helper()
	cmd := exec.Command("true")
	must(t, cmd.Run())
	return cmd.Process.Pid
}
