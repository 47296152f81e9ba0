package main

import (
	"io"
	"strings"
	"unicode/utf8"
)

// key is what one keystroke sent, or else the whole of a paste.
type key struct {
	text   string
	pasted bool
}

const (
	keyHome      = "\x01"
	keyCtrlC     = "\x03"
	keyEnd       = "\x05"
	keyNewline   = "\n"
	keyEnter     = "\r"
	keyCtrlS     = "\x13"
	keyCtrlU     = "\x15"
	keyCtrlZ     = "\x1a"
	keyEscape    = "\x1b"
	keyBackspace = "\x7f"
	keyUp        = "\x1b[A"
	keyDown      = "\x1b[B"
	keyRight     = "\x1b[C"
	keyLeft      = "\x1b[D"
	keyDelete    = "\x1b[3~"
	keyShiftTab  = "\x1b[Z"
	keyTmuxHome  = "\x1b[1~"
	keyTmuxEnd   = "\x1b[4~"

	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// readKeys delivers keys, a read at a time, until the terminal is gone.
func readKeys(terminal io.Reader, deliver func([]key)) {
	buf := make([]byte, 4096)
	for pending := ""; ; {
		n, err := terminal.Read(buf)
		if err != nil {
			return
		}
		pending += string(buf[:n])
		var keys []key
		for k, size := nextKey(pending); size > 0; k, size = nextKey(pending) {
			keys, pending = append(keys, k), pending[size:]
		}
		deliver(keys)
	}
}

// nextKey returns the first key and its length, which is 0 if it has not all arrived.
func nextKey(input string) (key, int) {
	if rest, ok := strings.CutPrefix(input, pasteStart); ok {
		text, _, whole := strings.Cut(rest, pasteEnd)
		if !whole {
			return key{}, 0
		}
		return key{strings.ReplaceAll(text, "\r", "\n"), true}, len(pasteStart + text + pasteEnd)
	}
	if rest, ok := strings.CutPrefix(input, "\x1b["); ok {
		final := strings.IndexFunc(rest, func(r rune) bool { return r >= '@' })
		if final < 0 {
			return key{}, 0
		}
		return key{text: input[:final+3]}, final + 3
	}
	if !utf8.FullRuneInString(input) {
		return key{}, 0
	}
	_, size := utf8.DecodeRuneInString(input)
	return key{text: input[:size]}, size
}
