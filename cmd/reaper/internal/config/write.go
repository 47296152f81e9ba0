package config

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	columns       = 80
	commentColumn = 32
	indent        = "  "
)

// WriteTo writes the settings as a settings file, with the origin of each beside it.
func (c *Config) WriteTo(w io.Writer) (int64, error) {
	var b bytes.Buffer
	heading := "Settings in force, from " + quote(c.Path)
	if !c.found {
		heading = "Settings in force. There is no file at " + quote(c.Path)
	}
	for line := range strings.SplitSeq(ansi.Wrap(heading, columns-len("# "), ""), "\n") {
		fmt.Fprintf(&b, "# %s\n", line)
	}
	section := ""
	for _, k := range c.keys {
		if k.section != section {
			section = k.section
			fmt.Fprintf(&b, "\n[%s]\n", section)
		}
		b.WriteString(k.assignment())
	}
	return b.WriteTo(w)
}

func (k *key) origin() string {
	if k.line == 0 {
		return cmp.Or(k.source, "default")
	}
	if k.source == "" {
		return fmt.Sprintf("file line %d", k.line)
	}
	return fmt.Sprintf("file line %d, %s", k.line, k.source)
}

// assignment is one line where that fits, and otherwise has the value below the origin.
func (k *key) assignment() string {
	value := k.get()
	if line := k.withOrigin(k.name + " = " + value.inline()); fits(line) {
		return line + "\n"
	}
	if value.kind != unstable.Array {
		return fmt.Sprintf("%s = \"\"\"\\\n%s\n", k.name, k.withOrigin(fold(value.text)+indent+`"""`))
	}
	var b strings.Builder
	b.WriteString(k.withOrigin(k.name+" = [") + "\n")
	for _, item := range value.items {
		line := indent + item.inline() + ","
		if !fits(line) {
			line = indent + "\"\"\"\\\n" + fold(item.text) + indent + `""",`
		}
		b.WriteString(line + "\n")
	}
	return b.String() + "]\n"
}

func (k *key) withOrigin(text string) string {
	lastLine := text[strings.LastIndex(text, "\n")+1:]
	gap := max(1, commentColumn-ansi.StringWidth(lastLine))
	return text + strings.Repeat(" ", gap) + "# " + k.origin()
}

func fits(line string) bool { return ansi.StringWidth(line) <= columns }

func (l literal) inline() string {
	switch l.kind {
	case unstable.String:
		return quote(l.text)
	case unstable.Array:
		items := make([]string, len(l.items))
		for i, item := range l.items {
			items[i] = item.inline()
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		return l.text
	}
}

func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		b.WriteString(escape(r))
	}
	return `"` + b.String() + `"`
}

// fold writes the inside of a multi-line string, whose line ends are not part of its value.
func fold(text string) string {
	var b strings.Builder
	line := indent
	for _, r := range text {
		if !fits(line + escape(r) + `\`) {
			b.WriteString(line + "\\\n")
			line = indent
		}
		if r == ' ' && line == indent {
			line += `\u0020` // a plain space here would pass for indentation
		} else {
			line += escape(r)
		}
	}
	return b.String() + line + "\\\n"
}

func escape(r rune) string {
	switch {
	case r == '"' || r == '\\':
		return `\` + string(r)
	case !unicode.IsPrint(r):
		return fmt.Sprintf(`\U%08X`, r)
	}
	return string(r)
}
