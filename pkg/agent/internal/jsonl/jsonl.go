// Package jsonl reads append-only files of JSON lines, from any offset and in
// bounded memory, however long a line is.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"syscall"
)

const (
	// maxLine is the most that is kept of one line, after its strings are cut.
	maxLine = 4 << 20
	// maxString is how much is kept of each string in a line that is too long
	// to be read in one piece.
	maxString = 64 << 10

	bufferSize = 256 << 10
	markSize   = 256
)

// errTooLong means that a line exceeds maxLine even with its strings cut.
var errTooLong = errors.New("a line is too long")

// MaxFile is the size of the largest file that Open takes.
const MaxFile = 16 << 30

// Open returns a regular file and its size. It does not wait, as it would for a named pipe.
func Open(path string) (*os.File, int64, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	} else if err == nil && info.Size() > MaxFile {
		err = fmt.Errorf("%s is over %d GiB", path, MaxFile>>30)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// Scanner yields the complete lines of a file. A last line without its newline
// is still being written, and is left for the next Scanner.
type Scanner struct {
	reader  *bufio.Reader
	offset  int64
	line    []byte
	tooLong bool
	partial bool
	long    abridger
	err     error
}

// NewScanner reads file from offset, the start of a line, up to size.
func NewScanner(file io.ReaderAt, offset, size int64) *Scanner {
	section := io.NewSectionReader(file, offset, max(size-offset, 0))
	return &Scanner{reader: bufio.NewReaderSize(section, int(min(section.Size()+1, bufferSize))), offset: offset}
}

// NewTailScanner reads the lines that begin in the last tail bytes before size.
func NewTailScanner(file io.ReaderAt, tail, size int64) *Scanner {
	if tail >= size {
		return NewScanner(file, 0, size)
	}
	s := NewScanner(file, size-tail-1, size)
	for {
		skipped, err := s.reader.ReadSlice('\n')
		s.offset += int64(len(skipped))
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if !errors.Is(err, io.EOF) {
			s.err = err
		}
		return s
	}
}

// Scan moves to the next line, and reports whether there is one.
func (s *Scanner) Scan() bool {
	line, err := s.reader.ReadSlice('\n')
	size := int64(len(line))
	s.tooLong = false
	if errors.Is(err, bufio.ErrBufferFull) {
		s.long = abridger{kept: s.long.kept[:0]}
		s.long.write(line)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = s.reader.ReadSlice('\n')
			size += int64(len(line))
			s.long.write(line)
		}
		line, s.tooLong = s.long.kept, s.long.overflowed
	}
	if err != nil {
		s.partial = s.partial || size > 0
		if !errors.Is(err, io.EOF) {
			s.err = err
		}
		return false
	}
	s.line, s.offset = bytes.TrimRight(line, "\r\n"), s.offset+size
	return true
}

// Line returns the current line, which is valid until the next Scan. In a line
// over 256 KiB each string is cut to about maxString, and stays valid JSON. If
// that is not enough, Line returns the line's beginning and an error.
func (s *Scanner) Line() ([]byte, error) {
	if s.tooLong {
		return s.line, fmt.Errorf("%w: over %d MiB without its long strings", errTooLong, maxLine>>20)
	}
	return s.line, nil
}

// Offset returns the place just after the current line.
func (s *Scanner) Offset() int64 { return s.offset }

// Partial reports whether the scan ended at a half-written line.
func (s *Scanner) Partial() bool { return s.partial }

// Err returns the error that ended the scan early, if one did.
func (s *Scanner) Err() error { return s.err }

// Mark is a place in a file, which can tell whether the file is still the one
// that was read up to there. The zero Mark is the start of every file.
type Mark struct {
	Offset int64  `json:"offset"`
	Sum    uint32 `json:"sum"`
}

// MarkAt returns the mark for offset. It sums the file's first bytes and those
// just before offset, so it holds when the file is moved or copied.
func MarkAt(file io.ReaderAt, offset int64) (Mark, error) {
	mark := Mark{Offset: offset}
	if offset <= 0 {
		return Mark{}, nil
	}
	sample := make([]byte, min(offset, markSize))
	for _, at := range []int64{0, offset - int64(len(sample))} {
		if n, err := file.ReadAt(sample, at); n < len(sample) {
			return Mark{}, err
		}
		mark.Sum = crc32.Update(mark.Sum, crc32.IEEETable, sample)
	}
	return mark, nil
}

// Holds reports whether file has only grown since m was taken.
func (m Mark) Holds(file io.ReaderAt) bool {
	now, err := MarkAt(file, m.Offset)
	return err == nil && now == m
}
