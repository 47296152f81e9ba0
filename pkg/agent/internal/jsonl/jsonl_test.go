package jsonl

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

func scan(text string, from int64) *Scanner {
	return NewScanner(strings.NewReader(text), from, int64(len(text)))
}

func TestHalfWrittenLineIsLeftForLater(t *testing.T) {
	for _, half := range []string{`{"c`, `"` + strings.Repeat("x", 2*bufferSize)} {
		scanner := scan("1\n2\r\n3\n"+half, 2)
		var lines []string
		for scanner.Scan() {
			line, _ := scanner.Line()
			lines = append(lines, string(line))
		}
		if !slices.Equal(lines, []string{"2", "3"}) || scanner.Offset() != 7 || !scanner.Partial() || scanner.Err() != nil {
			t.Errorf("got %q up to %d, partial %t, error %v", lines, scanner.Offset(), scanner.Partial(), scanner.Err())
		}
	}
}

func TestTailBeginsAtALine(t *testing.T) {
	text := "1\n" + strings.Repeat("2", 2*bufferSize) + "\n33\n4\n"
	for tail, want := range map[int]string{1: "", 2: "4", 4: "4", 5: "33", len(text) - 3: "33", len(text) + 1: "1"} {
		scanner := NewTailScanner(strings.NewReader(text), int64(tail), int64(len(text)))
		scanner.Scan()
		if got, _ := scanner.Line(); string(got) != want || !strings.HasSuffix(text[:scanner.Offset()], want+"\n") {
			t.Errorf("the last %d bytes: got %.9q up to %d, want %q", tail, got, scanner.Offset(), want)
		}
	}
}

func FuzzLongStringsAreCutAndStayValid(f *testing.F) {
	for _, unit := range []string{"x", `"`, `\`, `\"a`, "\x01", "日本", "a\n"} {
		for pad := range uint8(6) {
			f.Add(unit, pad)
		}
	}
	f.Fuzz(func(t *testing.T, unit string, pad uint8) {
		unit = strings.ToValidUTF8(unit, "?")
		if unit == "" {
			return
		}
		long := strings.Repeat("p", int(pad)) + strings.Repeat(unit, 2*bufferSize/len(unit)+1)
		encoded, _ := json.Marshal([]string{long, "after"})
		scanner := scan(string(encoded)+"\n", 0)
		scanner.Scan()
		line, err := scanner.Line()
		var got []string
		if err := errors.Join(err, json.Unmarshal(line, &got)); err != nil {
			t.Fatal(err)
		}
		if len(line) > maxString+32 || len(got[0]) < maxString/6 || !strings.HasPrefix(long, got[0]) || got[1] != "after" {
			t.Errorf("kept %d bytes, ending %q", len(line), line[len(line)-40:])
		}
	})
}

func TestLineOverTheLimitCostsOnlyItself(t *testing.T) {
	scanner := scan("["+strings.Repeat("1,", maxLine)+"1]\n2\n", 0)
	scanner.Scan()
	if line, err := scanner.Line(); !errors.Is(err, errTooLong) || len(line) > maxLine {
		t.Errorf("got %d bytes and error %v", len(line), err)
	}
	scanner.Scan()
	if line, err := scanner.Line(); err != nil || string(line) != "2" {
		t.Errorf("the next line is %q, with error %v", line, err)
	}
}

func TestMarkHoldsOnlyWhileTheFileGrows(t *testing.T) {
	text := strings.Repeat("line\n", 200)
	mark, err := MarkAt(strings.NewReader(text), int64(len(text)))
	if err != nil {
		t.Fatal(err)
	}
	for later, want := range map[string]bool{text: true, text + "more\n": true, text[5:]: false, "L" + text[1:]: false, text[5:] + "other\n": false} {
		if got := mark.Holds(strings.NewReader(later)); got != want {
			t.Errorf("%.6q… of %d bytes: got %t", later, len(later), got)
		}
	}
}
