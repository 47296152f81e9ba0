package agent

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheManualGivesEachCodeAReasonAndARemedy(t *testing.T) {
	page, err := os.ReadFile("../../docs/safety.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []Code
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| [^|]+ \\| ([^|]+) \\|$").FindAllSubmatch(page, -1) {
		code := Code(row[1])
		if listed = append(listed, code); string(row[2]) != code.Remedy() {
			t.Errorf("for %s, docs/safety.md says %q and the commands say %q", code, row[2], code.Remedy())
		}
	}
	if !slices.Equal(listed, precedence) {
		t.Errorf("docs/safety.md lists %v, want %v", listed, precedence)
	}
}
