package bounded

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestOnlyARegularFileWithinTheLimitIsRead(t *testing.T) {
	dir := t.TempDir()
	text, huge, pipe := filepath.Join(dir, "text"), filepath.Join(dir, "huge"), filepath.Join(dir, "pipe")
	if err := errors.Join(
		os.WriteFile(text, []byte("four"), 0o600), os.WriteFile(huge, nil, 0o600), os.Truncate(huge, 400<<20), syscall.Mkfifo(pipe, 0o600),
	); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadFile(text, 4); string(got) != "four" || err != nil {
		t.Errorf("at the limit: %q, %v", got, err)
	}
	for path, want := range map[string]string{huge: "holds 400 MiB, and the limit is 16MiB", pipe: "not a regular file", dir: "not a regular file"} {
		if got, err := ReadFile(path, Small); got != nil || err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: %d bytes, %v", path, len(got), err)
		}
	}
}
