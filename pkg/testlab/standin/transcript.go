package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// entry is a line of a transcript.
type entry struct {
	ParentUUID        string          `json:"parentUuid,omitempty"`
	IsSidechain       *bool           `json:"isSidechain,omitempty"`
	Type              string          `json:"type"`
	Subtype           string          `json:"subtype,omitempty"`
	Message           *message        `json:"message,omitempty"`
	Content           string          `json:"content,omitempty"`
	ToolUseResult     json.RawMessage `json:"toolUseResult,omitempty"`
	IsMeta            bool            `json:"isMeta,omitempty"`
	IsAPIErrorMessage bool            `json:"isApiErrorMessage,omitempty"`
	AgentID           string          `json:"agentId,omitempty"`
	TaskID            string          `json:"taskId,omitempty"`
	TaskKind          string          `json:"taskKind,omitempty"`
	AITitle           string          `json:"aiTitle,omitempty"`
	CustomTitle       string          `json:"customTitle,omitempty"`
	LastPrompt        string          `json:"lastPrompt,omitempty"`
	PermissionMode    string          `json:"permissionMode,omitempty"`
	TurnOrigin        string          `json:"turnOrigin,omitempty"`
	Origin            origin          `json:"origin,omitzero"`
	StartTime         int64           `json:"startTime,omitempty"`
	TotalDuration     int64           `json:"totalDuration,omitempty"`
	WorktreeSession   json.RawMessage `json:"worktreeSession,omitempty"`
	UUID              string          `json:"uuid,omitempty"`
	Timestamp         string          `json:"timestamp,omitempty"`
	FirstSessionID    string          `json:"session_id,omitempty"`
	Entrypoint        string          `json:"entrypoint,omitempty"`
	CWD               string          `json:"cwd,omitempty"`
	SessionID         string          `json:"sessionId"`
	Version           string          `json:"version,omitempty"`
}

type origin struct {
	Kind string `json:"kind"`
}

// transcript is a conversation and its file.
type transcript struct {
	id, path string
	agentID  string // of a subagent
	messages []message
	lastUUID string
}

func newTranscript(id, dir string) *transcript {
	return &transcript{id: id, path: filepath.Join(configDir(), "projects", projectName(dir), id+".jsonl")}
}

func (t *transcript) subagent(agentID string) *transcript {
	path := filepath.Join(filepath.Dir(t.path), t.id, "subagents", "agent-"+agentID+".jsonl")
	return &transcript{id: t.id, path: path, agentID: agentID}
}

func projectName(dir string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if unit > unicode.MaxASCII || !unicode.In(rune(unit), unicode.Letter, unicode.Digit) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) > 200 {
		return fmt.Sprintf("%s-%x", name[:200], crc32.ChecksumIEEE([]byte(dir)))
	}
	return string(name)
}

// note appends an entry that is no part of the conversation, such as a title.
func (t *transcript) note(e entry) {
	e.SessionID = t.id
	must(os.MkdirAll(filepath.Dir(t.path), 0o700))
	f, err := os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(err)
	_, err = f.Write(encode(e))
	must(errors.Join(err, f.Close()))
}

// add appends an entry of the conversation.
func (t *transcript) add(e entry) {
	if e.Message != nil {
		e.Type = e.Message.Role
	}
	if e.TurnOrigin != "scheduled" {
		e.Origin.Kind = strings.ReplaceAll(e.TurnOrigin, "_", "-")
	}
	e.ParentUUID, e.UUID = t.lastUUID, newUUID()
	e.Timestamp = time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	e.AgentID, e.IsSidechain = t.agentID, new(t.agentID != "")
	e.Entrypoint, e.Version, e.CWD = "cli", version, workingDir()
	t.remember(e)
	t.note(e)
}

func (t *transcript) remember(e entry) {
	if e.UUID != "" {
		t.lastUUID = e.UUID
	}
	if e.Message != nil && !e.IsAPIErrorMessage {
		t.messages = append(t.messages, message{Role: e.Message.Role, Content: e.Message.Content})
	}
}

// addCommand records a slash command and its output.
func (t *transcript) addCommand(name, args, output string) {
	t.add(entry{Message: new(userText("<local-command-caveat>Run by the user.</local-command-caveat>")), IsMeta: true})
	t.add(entry{Message: new(userText(fmt.Sprintf(
		"<command-name>/%s</command-name>\n<command-message>%[1]s</command-message>\n<command-args>%s</command-args>", name, args)))})
	output = "<local-command-stdout>" + output + "</local-command-stdout>"
	if name == "clear" {
		t.add(entry{Type: "system", Subtype: "local_command", Content: output})
		return
	}
	t.add(entry{Message: new(userText(output))})
}

// loadTranscript finds a conversation in any project, and passes each entry to visit.
func loadTranscript(id string, visit func(entry)) (*transcript, error) {
	paths, _ := filepath.Glob(filepath.Join(configDir(), "projects", "*", id+".jsonl"))
	if len(paths) == 0 {
		return nil, os.ErrNotExist
	}
	f, err := os.Open(paths[0])
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t := &transcript{id: id, path: paths[0]}
	for in := json.NewDecoder(f); ; {
		var e entry
		if err := in.Decode(&e); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return t, nil
		} else if err != nil {
			return nil, err
		}
		t.remember(e)
		visit(e)
	}
}

func workingDir() string {
	dir, _ := os.Getwd() // empty once a worktree has been removed
	return dir
}
