package grid

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	plain := func(text string, width int) Cell { return Cell{Text: text, Width: width} }
	dim := func(text string) Cell { return Cell{Text: text, Width: 1, Dim: true} }
	for name, test := range map[string]struct {
		text string
		want []Row
	}{
		"attributes carry across rows": {"\x1b[2ma\n\nb\x1b[0mc\n", []Row{{dim("a")}, {}, {dim("b"), plain("c", 1)}}},
		"a reset and dim together":     {"\x1b[7ma\x1b[0;2mb", []Row{{{Text: "a", Width: 1, Reverse: true}, dim("b")}}},
		"attributes end singly":        {"\x1b[2;7m\x1b[27ma\x1b[22mb", []Row{{dim("a"), plain("b", 1)}}},
		"colours are not attributes":   {"\x1b[38;5;2m\x1b[48;2;7;2;7m\x1b[4:2ma\x1b[38;5;0;2mb", []Row{{{Text: "a", Width: 1, Colored: true}, dim("b")}}},
		"greys have no hue":            {"\x1b[31m\x1b[38;5;248ma\x1b[38;2;9;9;9mb", []Row{{plain("a", 1), plain("b", 1)}}},
		"links":                        {"\x1b]8;id=1;http://x/2m\x1b\\a\x1b]8;;\x1b\\b", []Row{{plain("a", 1), plain("b", 1)}}},
		"wide and combining":           {"日e\u0301🙂", []Row{{plain("日", 2), plain("e\u0301", 1), plain("🙂", 2)}}},
		"tabs and character sets":      {"\x0ea\x0f\tb", []Row{{plain("a", 1), plain("\t", 7), plain("b", 1)}}},
	} {
		if diff := cmp.Diff(test.want, Parse(test.text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestCutCountsColumns(t *testing.T) {
	left, right := Parse("日本 go  ")[0].Cut(4)
	if left.String() != "日本" || left.Width() != 4 || right.TrimRight().String() != " go" {
		t.Errorf("got %q and %q", left, right)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\x1b[0;2m日\x1b]8;;x\x1b\\\n\x1b[38;2m")
	f.Fuzz(func(t *testing.T, text string) {
		rows := Parse(text + "\n")
		if want := strings.Count(text, "\n") + 1; len(rows) != want {
			t.Fatalf("got %d rows, want %d", len(rows), want)
		}
		for _, row := range rows {
			if row.Width() < len(row) {
				t.Fatalf("a cell of %q has no width", row)
			}
		}
	})
}
