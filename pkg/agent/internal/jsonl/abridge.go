package jsonl

import (
	"bytes"
	"unicode/utf8"
)

// abridger collects one line of JSON from pieces, leaving out the far end of
// each long string. Huge lines are pictures and tool output, and what matters
// of them is the structure around those.
type abridger struct {
	kept       []byte
	overflowed bool

	inString bool
	dropping bool // the rest of this string is left out
	length   int  // of this string so far
	escaped  bool // the last byte was a backslash that begins an escape
	hexLeft  int  // digits still to come in a \u escape
}

func (a *abridger) write(piece []byte) {
	for len(piece) > 0 && !a.overflowed {
		if a.dropping {
			piece = a.drop(piece)
			continue
		}
		piece = a.keep(piece)
	}
}

// keep copies from piece until a string has grown too long, and returns the rest.
func (a *abridger) keep(piece []byte) []byte {
	count := 0
	for _, b := range piece {
		if a.inString && a.length >= maxString && !a.escaped && a.hexLeft == 0 && utf8.RuneStart(b) {
			a.dropping = true
			break
		}
		count++
		a.length++
		switch {
		case a.escaped:
			a.escaped = false
			if b == 'u' {
				a.hexLeft = 4
			}
		case a.hexLeft > 0:
			a.hexLeft--
		case b == '\\':
			a.escaped = a.inString
		case b == '"':
			a.inString, a.length = !a.inString, 0
		}
	}
	room := maxLine - len(a.kept)
	a.kept, a.overflowed = append(a.kept, piece[:min(count, room)]...), count > room
	return piece[count:]
}

// drop skips to the quote that ends the string, and returns piece from there.
func (a *abridger) drop(piece []byte) []byte {
	if a.escaped {
		a.escaped = false
		return piece[1:]
	}
	quote := bytes.IndexByte(piece, '"')
	if quote < 0 {
		a.escaped = endsInEscape(piece)
		return nil
	}
	if endsInEscape(piece[:quote]) {
		return piece[quote+1:]
	}
	a.dropping, a.length = false, 0
	return piece[quote:]
}

func endsInEscape(text []byte) bool {
	return (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1
}
