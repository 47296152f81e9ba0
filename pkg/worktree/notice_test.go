package worktree

import (
	"strings"
	"testing"
)

func TestTheNoticeEscapesAFoldersName(t *testing.T) {
	got := notice([]Holder{{ID: "id", Resume: "cd '/a\x1b[2J\n```b' && claude", Card: "# \x1b[2Jtitle"}})
	if want := "\n````\ncd \"$(printf '/a\\033[2J\\012```b')\" && claude\n````\n\n# title\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q", got)
	}
}
