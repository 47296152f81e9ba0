package claude

import (
	"bytes"
	"slices"
)

// Decoding every line of a long transcript would take too long. These tell at a
// glance which of the older ones are worth it.

var (
	scheduleMarkers = markers{`Cron`, `Schedule`, `_task_fire"`}
	lastingMarkers  = append(markers{
		`TaskId"`, `TaskStop"`, `Monitor"`, `_launched"`, `<task-id>`,
		`Title"`, `Session":`, `USD"`, `Mode":`, `<command-name>`, `<local-command-stdout>`,
		`_when_idle"`,
	}, scheduleMarkers...)
	mcpMarkers     = markers{mcpPrefix}
	mcpTaskMarkers = markers{`MCP tool `}
	peerMarkers    = markers{idleNotice}
	// headMarkers are looked for only at the start of a line.
	headMarkers = markers{`"informational"`, `"attachment":{`}
)

// markers are signs that a line is worth decoding. Each begins with a rare byte,
// which is what makes the search for it fast.
type markers []string

func (m markers) in(line []byte) bool {
	return slices.ContainsFunc(m, func(marker string) bool { return bytes.Contains(line, []byte(marker)) })
}

// mayLast reports whether a line from long ago can bear on the present.
func (d *digest) mayLast(line []byte) bool {
	if d.Oldest.IsZero() || len(d.Calls) > 0 || len(d.Doubts.Undated) > 0 {
		return true
	}
	if isBookkeeping(line) || bytes.HasPrefix(line, []byte("{"+typeKey+"last-prompt")) {
		return false
	}
	mcp := mcpMarkers
	if !d.FirstMCPCall.IsZero() {
		mcp = mcpTaskMarkers
	}
	return headMarkers.in(headOf(line)) || mayBeUnknown(line) || lastingMarkers.in(line) || mcp.in(line) ||
		len(d.Waits.Peers) > 0 && peerMarkers.in(line)
}

// mayBeUnknown is false only for a line that is, at a glance, a known entry that calls known tools.
func mayBeUnknown(line []byte) bool {
	head := headOf(line)
	if subtype := stringAfter(head, `"type":"system","subtype":"`); subtype != "" {
		return knownEntries["system/"+subtype] == unknown
	}
	if bytes.Contains(head, []byte(`"type":"user"`)) {
		return false
	}
	if !bytes.Contains(head, []byte(`"role":"assistant"`)) && !bytes.Contains(line, []byte(`"type":"assistant"`)) {
		return true
	}
	const nameKey = `"name":"`
	for at := bytes.Index(line, []byte(`_use"`)); at >= 0; at = bytes.Index(line, []byte(`_use"`)) {
		isCall := bytes.HasSuffix(line[:at], []byte(`"type":"tool`))
		if line = line[at+1:]; isCall && toolEffect(stringAfter(headOf(line), nameKey)) == unknown {
			return true
		}
	}
	return false
}

// isBookkeeping recognises from their first bytes the lines that make up most
// of a transcript and tell us nothing.
func isBookkeeping(line []byte) bool {
	// The first key that holds an object is one of the entry's own.
	if before, rest, nested := bytes.Cut(headOf(line), []byte(`":{`)); nested && bytes.HasSuffix(before, []byte(`"attachment`)) {
		return bytes.HasPrefix(rest, []byte(typeKey)) && !slices.Contains(readAttachments, stringAfter(rest, typeKey))
	}
	if bytes.HasPrefix(line, []byte("{"+typeKey)) {
		entryType := stringAfter(line, typeKey)
		return entryType != "attachment" && knownEntries[entryType] == nothing
	}
	return len(bytes.TrimSpace(line)) == 0
}

const typeKey = `"type":"`

// headOf returns the part of a line in which an entry says what it is.
func headOf(line []byte) []byte { return line[:min(len(line), 320)] }

// stringAfter returns the rest of the JSON string that prefix opens, or "".
func stringAfter(text []byte, prefix string) string {
	_, rest, _ := bytes.Cut(text, []byte(prefix))
	if value, _, closed := bytes.Cut(rest, []byte(`"`)); closed {
		return string(value)
	}
	return ""
}
