package opencode

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
)

// pluginEntry is relative, so that the same settings serve on another machine.
const pluginEntry = "./" + pluginFile

// settingsFile is a tui.json or tui.jsonc, with its comments and layout.
type settingsFile struct {
	path    string
	bom     []byte
	root    hujson.Value
	object  *hujson.Object
	plugins *hujson.Array // nil if it has no such list
}

func parseSettings(path string, data []byte) (*settingsFile, error) {
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	f := &settingsFile{path: path, bom: data[:len(data)-len(text)]}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	var err error
	if f.root, err = hujson.Parse(text); err != nil {
		return nil, err
	}
	var ok bool
	if f.object, ok = f.root.Value.(*hujson.Object); !ok {
		return nil, errors.New("it does not hold a JSON object")
	}
	for _, member := range f.object.Members {
		if stringIn(member.Name) != "plugin" {
			continue
		}
		if f.plugins, ok = member.Value.Value.(*hujson.Array); !ok {
			return nil, errors.New(`its "plugin" is not a list`)
		}
	}
	return f, nil
}

func (f *settingsFile) bytes() []byte { return slices.Concat(f.bom, f.root.Pack()) }

func (f *settingsFile) listsPlugin() bool {
	return f.plugins != nil && slices.ContainsFunc(f.plugins.Elements, f.isPlugin)
}

// isPlugin knows an entry by any path to the file, with or without options.
func (f *settingsFile) isPlugin(entry hujson.Value) bool {
	if withOptions, ok := entry.Value.(*hujson.Array); ok && len(withOptions.Elements) > 0 {
		entry = withOptions.Elements[0]
	}
	absolute := filepath.Join(filepath.Dir(f.path), pluginFile)
	return slices.Contains([]string{pluginEntry, absolute, "file://" + absolute}, stringIn(entry))
}

// addPlugin puts the entry first, where it needs no change to the user's commas.
func (f *settingsFile) addPlugin() {
	if f.plugins == nil {
		f.plugins = &hujson.Array{}
		member := hujson.ObjectMember{
			Name:  hujson.Value{Value: hujson.String("plugin")},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: f.plugins},
		}
		if len(f.object.Members) > 0 {
			member.Name.BeforeExtra = indentation(f.object.Members[0].Name.BeforeExtra)
		}
		f.object.Members = slices.Insert(f.object.Members, 0, member)
	}
	entry := hujson.Value{Value: hujson.String(pluginEntry)}
	if len(f.plugins.Elements) > 0 {
		entry.BeforeExtra = indentation(f.plugins.Elements[0].BeforeExtra)
	}
	f.plugins.Elements = slices.Insert(f.plugins.Elements, 0, entry)
}

// removePlugin takes out the entry, and the list too if that leaves it bare.
// Comments beside the entry stay.
func (f *settingsFile) removePlugin() {
	list := f.plugins
	for i, entry := range slices.Backward(list.Elements) {
		if !f.isPlugin(entry) {
			continue
		}
		list.Elements = slices.Delete(list.Elements, i, i+1)
		next := &list.AfterExtra
		if i < len(list.Elements) {
			next = &list.Elements[i].BeforeExtra
		}
		if beside := slices.Concat(entry.BeforeExtra, entry.AfterExtra); hasComment(beside) {
			*next = slices.Concat(beside, *next)
		}
	}
	f.object.Members = slices.DeleteFunc(f.object.Members, func(m hujson.ObjectMember) bool {
		beside := slices.Concat(m.Name.BeforeExtra, m.Name.AfterExtra, m.Value.BeforeExtra, m.Value.AfterExtra, list.AfterExtra)
		return m.Value.Value == list && len(list.Elements) == 0 && !hasComment(beside)
	})
}

// indentation returns the line break and the indent at the end of before, if it has them.
func indentation(before hujson.Extra) hujson.Extra {
	start := bytes.LastIndexByte(before, '\n')
	if start < 0 || hasComment(before[start:]) {
		return nil
	}
	if start > 0 && before[start-1] == '\r' {
		start--
	}
	return slices.Clone(before[start:])
}

func hasComment(extra hujson.Extra) bool { return len(bytes.TrimSpace(extra)) > 0 }

func stringIn(v hujson.Value) string {
	if literal, ok := v.Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}
