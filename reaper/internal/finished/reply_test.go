package finished

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLabelledReplies(t *testing.T) {
	// The least number of finished replies that must pass, so that the rule
	// cannot become safe by passing nothing.
	for file, least := range map[string]int{"first.txt": 20, "second.txt": 13, "third.txt": 10} {
		t.Run(file, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join("../../../testdata/replies", file))
			if err != nil {
				t.Fatal(err)
			}
			total, passed := map[string]int{}, map[string]int{}
			for _, entry := range strings.Split("\n"+string(data), "\n=== ")[1:] {
				label, text, _ := strings.Cut(entry, "\n")
				why := Reply(text, []string{"Priya"})
				total[label]++
				if why == "" {
					passed[label]++
				}
				if label != "finished" && why == "" {
					t.Errorf("a waiting reply passed: %q", text)
				} else if label == "finished" && why != "" {
					t.Logf("kept open: %.50q: %s", text, why)
				}
			}
			t.Logf("passed %v of %v", passed, total)
			if passed["finished"] < least {
				t.Errorf("%d finished replies passed, want at least %d", passed["finished"], least)
			}
		})
	}
}

func TestReasons(t *testing.T) {
	for text, want := range map[string]string{
		"Fixed `a?b` at https://example.com/?q=1.":       "",
		"Fixed.\r\n````\r\n```\r\nwhy?\r\n````\r\n":      "",
		"Fixed the annual report.":                       "",
		"Fixed. Is it https://example.com/a?":            "asks a question",
		"Fixed ```x```. Good?":                           "asks a question",
		"Fixed, @ANN.":                                   "names the owner",
		"Fixed for J. R. (ops).":                         "names the owner",
		"Fixed hunter2. Waiting on hunter2.":             `waits on something ("waiting")`,
		"Fixed hunter2. Standing\nby.":                   `waits on something ("standing\nby")`,
		"Fixed. Ahora falta que lo apruebes.":            "does not look like English",
		"":                                               "does not say that anything was done",
		strings.Repeat("Fixed. ", maxReply/len("Fixed")): "is too long to judge",
	} {
		if got := strings.TrimPrefix(Reply(text, []string{" ann ", "", "J. R. (ops)"}), "the last reply "); got != want {
			t.Errorf("Reply(%.50q) = %q, want %q", text, got, want)
		}
	}
}
