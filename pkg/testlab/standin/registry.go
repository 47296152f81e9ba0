package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// registration is <config>/sessions/<pid>.json.
type registration struct {
	PID             int    `json:"pid"`
	SessionID       string `json:"sessionId"`
	CWD             string `json:"cwd"`
	StartedAt       int64  `json:"startedAt"`
	ProcStart       string `json:"procStart"`
	Version         string `json:"version"`
	Kind            string `json:"kind"`
	Entrypoint      string `json:"entrypoint"`
	PIDDomain       string `json:"pidDomain,omitempty"`
	Tmux            string `json:"tmux,omitempty"`
	Name            string `json:"name"`
	NameSource      string `json:"nameSource"`
	NameSince       int64  `json:"nameSince"`
	Status          string `json:"status"`
	WaitingFor      string `json:"waitingFor,omitempty"`
	UpdatedAt       int64  `json:"updatedAt"`
	StatusUpdatedAt int64  `json:"statusUpdatedAt"`
}

func newRegistration(name string) registration {
	now := time.Now().UnixMilli()
	r := registration{
		PID: os.Getpid(), CWD: workingDir(), StartedAt: now, ProcStart: procStart(), Version: version,
		Kind: "interactive", Entrypoint: "cli", Name: name, NameSource: "user", NameSince: now,
	}
	if name == "" {
		r.Name, r.NameSource = filepath.Base(r.CWD)+"-"+randomHex(2), "derived"
	}
	if namespace, err := os.Readlink("/proc/self/ns/pid"); err == nil {
		machine, _ := os.ReadFile("/etc/machine-id") // containers may have none
		r.PIDDomain = "linux:" + strings.TrimSpace(string(machine)) + ":" + namespace
	}
	if pane := os.Getenv("TMUX_PANE"); pane != "" {
		r.Tmux, _ = output("tmux", "display-message", "-p", "-t", pane, "#{session_name}:#{window_id}.#{pane_id}") // optional
	}
	return r
}

// publish rewrites the file if anything has changed: there is no heartbeat.
func (r *registration) publish(id, status, waitingFor string) {
	if r.SessionID == id && r.Status == status && r.WaitingFor == waitingFor {
		return
	}
	r.UpdatedAt = time.Now().UnixMilli()
	if r.Status != status {
		r.StatusUpdatedAt = r.UpdatedAt
	}
	r.SessionID, r.Status, r.WaitingFor = id, status, waitingFor
	must(os.MkdirAll(filepath.Dir(r.path()), 0o700))
	must(os.WriteFile(r.path()+".tmp", encode(r), 0o600))
	must(os.Rename(r.path()+".tmp", r.path()))
}

func (r *registration) path() string {
	return filepath.Join(configDir(), "sessions", strconv.Itoa(r.PID)+".json")
}

func procStart() string {
	if runtime.GOOS != "linux" {
		started, err := output("env", "LC_ALL=C", "TZ=UTC", "ps", "-o", "lstart=", "-p", strconv.Itoa(os.Getpid()))
		must(err)
		return started
	}
	stat, err := os.ReadFile("/proc/self/stat")
	must(err)
	afterName := string(stat)[strings.LastIndexByte(string(stat), ')')+1:]
	return strings.Fields(afterName)[22-3] // field 22; the first after the name is field 3
}

func output(name string, args ...string) (string, error) {
	out, err := exec.Command(name, args...).CombinedOutput()
	text := strings.TrimSpace(string(out))
	if err != nil {
		return "", fmt.Errorf("%s: %s", name, cmp.Or(text, err.Error()))
	}
	return text, nil
}
