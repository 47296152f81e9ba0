package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reaper/reaper/internal/units"
)

const maxFileSize = 64 << 10

// entry is one section heading or assignment in the file.
type entry struct {
	name string // in full, such as "schedule.idle"
	line int
	literal
}

// literal is a TOML value as it was written. A section's kind is unstable.Table.
type literal struct {
	kind  unstable.Kind
	text  string
	items []literal
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	defer f.Close()
	decoded := transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s: a settings file holds at most %s; is this the right file?", path, units.ExactSize(maxFileSize))
	}
	return text, nil
}

// parse reads text twice: the decoder enforces TOML's rules, such as no key set
// twice, and only the parser beneath it tells which line a key is on.
func parse(text []byte) ([]entry, error) {
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		return nil, syntaxError(text, err)
	}
	var w walker
	w.Reset(text)
	var section []string
	for w.NextExpression() {
		node := w.Expression()
		if node.Kind == unstable.KeyValue {
			w.assignment(section, node)
		} else {
			section = w.add(nil, node, literal{kind: node.Kind})
		}
	}
	return w.entries, w.Error()
}

func syntaxError(text []byte, err error) error {
	number, column := 1, 1
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		number, column = decode.Position()
	}
	lines := strings.Split(string(text), "\n")
	line := lines[min(number, len(lines))-1]
	culprit, size := utf8.DecodeRuneInString(line[min(column-1, len(line)):])

	cause := strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case strings.Contains(cause, "already"):
		err = fmt.Errorf("%s; keep only one", cause)
	case size > 1: // the decoder would name only its first byte
		err = fmt.Errorf("%.60q has %U outside quotes; retype it with plain spaces and straight quotes", line, culprit)
	case strings.Contains(strings.TrimSuffix(line, "\r"), "\r"):
		err = errors.New("lines end in a bare carriage return; save the file with LF or CRLF line ends")
	default:
		err = fmt.Errorf(`%.60q is not TOML (%s); write [section] or key = "value"`, strings.TrimSpace(line), cause)
	}
	return lineError{number, err}
}

// walker flattens sections, dotted keys and inline tables into entries.
type walker struct {
	unstable.Parser
	entries []entry
}

func (w *walker) assignment(section []string, node *unstable.Node) {
	value := node.Value()
	if value.Kind != unstable.InlineTable {
		w.add(section, node, literalOf(value))
		return
	}
	section = w.add(section, node, literal{kind: unstable.Table})
	for children := value.Children(); children.Next(); {
		w.assignment(section, children.Node())
	}
}

// add records node's key, within section, and returns the parts of its full name.
func (w *walker) add(section []string, node *unstable.Node, value literal) []string {
	parts := slices.Clone(section)
	var at unstable.Range
	for key := node.Key(); key.Next(); {
		part := string(key.Node().Data)
		if strings.Contains(part, ".") {
			part = strconv.Quote(part) // or "a.b" could set a.b a second time
		}
		parts, at = append(parts, part), key.Node().Raw
	}
	w.entries = append(w.entries, entry{strings.Join(parts, "."), w.Shape(at).Start.Line, value})
	return parts
}

func literalOf(node *unstable.Node) literal {
	l := literal{kind: node.Kind, text: string(node.Data)}
	if node.Kind == unstable.Array {
		for children := node.Children(); children.Next(); {
			l.items = append(l.items, literalOf(children.Node()))
		}
	}
	return l
}
