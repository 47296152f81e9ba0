package agent

import (
	"slices"
	"testing"
)

func codesOf(skips Skips) []Code {
	var codes []Code
	for _, skip := range skips {
		codes = append(codes, skip.Code)
	}
	return codes
}

func TestSkipsKeepOneOfEachCodeInOrder(t *testing.T) {
	var skips Skips
	for _, code := range slices.Backward(precedence) {
		skips.Add(code, "first %d", 1)
		skips.Add(code, "second")
		skips.Merge(Skips{{Code: code, Detail: "third"}})
	}
	if got := codesOf(skips); !slices.Equal(got, precedence) {
		t.Errorf("got %v", got)
	}
	for _, skip := range skips {
		if skip.Detail != "first 1" {
			t.Errorf("%s kept the detail %q", skip.Code, skip.Detail)
		}
	}
}

func TestCopiesOfSkipsAreIndependent(t *testing.T) {
	original := append(make(Skips, 0, 8), Skip{Code: Busy}, Skip{Code: CPU})
	grown := original
	grown.Add(Suspended, "")
	waived := original.Without(Busy, Kept)
	if got := codesOf(original); !slices.Equal(got, []Code{Busy, CPU}) {
		t.Errorf("the original became %v", got)
	}
	if !grown.Has(Suspended) || !slices.Equal(codesOf(waived), []Code{CPU}) {
		t.Errorf("grown is %v, and waived %v", grown, waived)
	}
}

func TestAnyInputIsADraft(t *testing.T) {
	for input, want := range map[string][]Code{"": {Busy}, " ": {Busy, Draft}, "\n": {Busy, Draft}} {
		view := View{Input: input, Skips: Skips{{Code: Busy}}}
		if got := codesOf(view.Objections()); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", input, got, want)
		}
	}
}
