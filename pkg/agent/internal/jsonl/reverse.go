package jsonl

import (
	"bytes"
	"cmp"
	"io"
)

// firstWindow is small, because most callers want only the last few lines.
const firstWindow = 16 << 10

// ReverseScanner yields the lines of a file from the last to the first.
type ReverseScanner struct {
	file   io.ReaderAt
	offset int64 // where the current line begins
	window []byte
	unread [][]byte // the whole lines in window that come before offset
	line   []byte
	err    error
}

// NewReverseScanner reads the lines before end, which is the start of a line.
func NewReverseScanner(file io.ReaderAt, end int64) *ReverseScanner {
	return &ReverseScanner{file: file, offset: end}
}

// Scan moves to the line before, and reports whether there is one.
func (s *ReverseScanner) Scan() bool {
	if s.offset <= 0 || s.err != nil {
		return false
	}
	if len(s.unread) == 0 {
		s.fill()
	}
	if len(s.unread) == 0 {
		return s.err == nil && s.scanLong()
	}
	last := len(s.unread) - 1
	s.line, s.unread = s.unread[last], s.unread[:last]
	s.offset -= int64(len(s.line))
	return true
}

func (s *ReverseScanner) fill() {
	if size := min(max(4*cap(s.window), firstWindow), bufferSize); size > cap(s.window) {
		s.window = make([]byte, size)
	}
	text, from := s.readBefore(s.offset)
	if from > 0 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	for line := range bytes.Lines(text) {
		s.unread = append(s.unread, line)
	}
}

// scanLong reads a line that does not fit the window, as a Scanner would.
func (s *ReverseScanner) scanLong() bool {
	start := s.offset - 1
	for start > 0 && s.err == nil {
		text, from := s.readBefore(start)
		newline := bytes.LastIndexByte(text, '\n')
		if start = from + int64(newline+1); newline >= 0 {
			break
		}
	}
	forward := NewScanner(s.file, start, s.offset)
	forward.Scan()
	s.line, s.offset, s.err = forward.line, start, cmp.Or(s.err, forward.Err())
	return s.err == nil
}

func (s *ReverseScanner) readBefore(end int64) (text []byte, from int64) {
	from = max(end-int64(len(s.window)), 0)
	text = s.window[:end-from]
	if n, err := s.file.ReadAt(text, from); n < len(text) {
		s.err = err
		return nil, from
	}
	return text, from
}

// Line returns the current line, which is valid until the next Scan. A long one
// is cut as by [Scanner.Line].
func (s *ReverseScanner) Line() []byte { return bytes.TrimRight(s.line, "\r\n") }

// Offset returns the place where the current line begins.
func (s *ReverseScanner) Offset() int64 { return s.offset }

// Err returns the error that ended the scan early, if one did.
func (s *ReverseScanner) Err() error { return s.err }
