package world

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestGitThatHangsIsGivenUp(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\nexec sleep 3600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	p, dir := projects{gitTimeout: 20 * time.Millisecond}, t.TempDir()

	if err := os.Mkdir(filepath.Join(dir, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	if root := p.Root(context.Background(), dir); root != "" {
		t.Errorf("the root is %q", root)
	}
	if _, err := p.Inspect(context.Background(), dir); err == nil {
		t.Error("a worktree that git never described was taken as known")
	}
	if _, err := p.Hold(context.Background(), dir, nil); err == nil {
		t.Error("a hold that git never answered was taken as done")
	}
}
