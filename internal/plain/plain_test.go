package plain

import "testing"

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\n日本":                     "a\tb\n日本",
		"\x1b[31mred\x1b[0m\r\x07":     "red",
		"\x1b]52;c;aGk=\x07copied":     "copied",
		"\x1b]0;never ends\nnext line": "\nnext line",
		"\u009b2J\u202eabc":            "2Jabc",
		"bad\xffbyte":                  "bad\uFFFDbyte",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Line(" a\n\tb \u2028c "); got != "a b c" {
		t.Errorf("Line gave %q", got)
	}
}
