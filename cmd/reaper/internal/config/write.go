package config

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/charmbracelet/x/ansi"
	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	columns       = 80
	commentColumn = 32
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

// assignment is one line, but for a list that is too long for one.
func (k *key) assignment() string {
	withOrigin := func(value string) string {
		return fmt.Sprintf("%-*s # %s\n", commentColumn-1, k.name+" = "+value, k.origin())
	}
	value := k.get()
	if line := withOrigin(value.inline()); value.kind != unstable.Array || ansi.StringWidth(line) <= columns {
		return line
	}
	var items strings.Builder
	for _, item := range value.items {
		fmt.Fprintf(&items, "  %s,\n", item.inline())
	}
	return withOrigin("[") + items.String() + "]\n"
}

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

// quote uses another library than the parser, which would write 'single quotes'
// where the manual and people's scripts have double ones.
func quote(text string) string {
	quoted, _ := toml.Marshal(strings.ToValidUTF8(text, "\uFFFD")) // a string always has a form
	return string(quoted)
}
