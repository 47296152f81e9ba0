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
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| [^|]+ \\| [^|]+ \\|$").FindAllSubmatch(page, -1) {
		listed = append(listed, Code(row[1]))
	}
	if !slices.Equal(listed, precedence) {
		t.Errorf("docs/safety.md lists %v, want %v", listed, precedence)
	}
}
