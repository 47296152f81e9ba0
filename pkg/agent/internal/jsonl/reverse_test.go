package jsonl

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestReverseScannerMirrorsScanner(t *testing.T) {
	type line struct {
		start int64
		text  string
	}
	random := rand.New(rand.NewPCG(1, 2))
	sizes := []int{0, 1, 100, firstWindow - 3, firstWindow, 3 * firstWindow, bufferSize - 4, 2 * bufferSize}
	for range 30 {
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(`"` + strings.Repeat("x", sizes[random.IntN(len(sizes))]) + "\"\n" + strings.Repeat("\n", random.IntN(2)))
		}
		file, size := strings.NewReader(text.String()), int64(text.Len())
		var want, got []line
		for lines, start := NewScanner(file, 0, size), int64(0); lines.Scan(); start = lines.Offset() {
			text, _ := lines.Line()
			want = append(want, line{start, string(text)})
		}
		lines := NewReverseScanner(file, size)
		for lines.Scan() {
			got = append(got, line{lines.Offset(), string(lines.Line())})
		}
		if slices.Reverse(got); lines.Err() != nil || !slices.Equal(got, want) {
			t.Fatalf("got %d lines that differ from the %d wanted: %v", len(got), len(want), lines.Err())
		}
	}
}

func TestReverseScannerReportsAFileThatShrank(t *testing.T) {
	if lines := NewReverseScanner(strings.NewReader("a\n"), 9); lines.Scan() || lines.Err() == nil {
		t.Errorf("got %q and %v", lines.Line(), lines.Err())
	}
}
