package environ

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/internal/unwritable"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/tmuxctl"
)

// Store keeps environments, each under a key. Secrets have two homes, since the
// runtime directory goes at the last logout, and tmux's memory goes with tmux.
type Store struct {
	// StateDir is reaper's state folder.
	StateDir string
	// RuntimeDir is $XDG_RUNTIME_DIR, or "" if there is none.
	RuntimeDir string
}

// Key names the environment of a process in a conversation, with so many withheld
// flags. The conversation keeps it apart from that of a process which had the same
// id before a reboot.
func Key(conversation string, process proctree.ID, flags int) string {
	sum := sha256.Sum256(fmt.Append(nil, conversation, process, flags))
	return fmt.Sprintf("%x", sum[:10])
}

// entry is the file on disk. It says where the secrets are, because the shell that
// resumes a session may not have the daemon's variables.
type entry struct {
	Lasting
	SecretsFile string `json:"secrets_file,omitempty"`
	TmuxSocket  string `json:"tmux_socket,omitempty"`
}

func (s Store) dir() string            { return filepath.Join(s.StateDir, "environments") }
func (s Store) path(key string) string { return filepath.Join(s.dir(), filepath.Base(key)+".json") }
func hiddenName(key string) string     { return "REAPER_ENV_" + key }

// Has reports whether there is an environment under key.
func (s Store) Has(key string) bool {
	_, err := os.Stat(s.path(key))
	return err == nil
}

// Save stores e. socket is that of its session's tmux server, or "". It fails if the
// secrets had a home to go to, and reached none.
func (s Store) Save(ctx context.Context, key string, e Environment, socket string) error {
	// Unlike JSON, gob keeps bytes that are not UTF-8.
	var secrets bytes.Buffer
	if err := gob.NewEncoder(&secrets).Encode(e.Secrets); err != nil {
		return err
	}
	stored := entry{Lasting: e.Lasting, TmuxSocket: socket}
	var fileErr, tmuxErr error
	// A runtime directory that is made here would not be in memory.
	if _, err := os.Stat(s.RuntimeDir); err == nil && filepath.IsAbs(s.RuntimeDir) {
		path := filepath.Join(s.RuntimeDir, "reaper", key)
		if fileErr = write(path, secrets.Bytes()); fileErr == nil {
			stored.SecretsFile = path
		}
	}
	if socket != "" {
		tmuxErr = tmuxctl.Hide(ctx, socket, hiddenName(key), base64.StdEncoding.EncodeToString(secrets.Bytes()))
	}
	held := stored.SecretsFile != "" || socket != "" && tmuxErr == nil
	if err := errors.Join(fileErr, tmuxErr); err != nil && !held {
		return fmt.Errorf("its environment cannot be held in memory: %w", err)
	}
	data, err := json.Marshal(stored)
	if err == nil {
		err = unwritable.Wrap(s.path(key), write(s.path(key), data))
	}
	if err != nil && !s.Has(key) { // nothing would lead to them
		return errors.Join(err, stored.forgetSecrets(ctx, key))
	}
	return err
}

func write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir))
}

func (s Store) read(key string) (stored entry, err error) {
	data, err := bounded.ReadFile(s.path(key), bounded.Small)
	if err != nil {
		return stored, err
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return entry{}, fmt.Errorf("%s is damaged: %w", s.path(key), err)
	}
	return stored, nil
}

// Load returns the environment under key, with its secrets if they are still held.
func (s Store) Load(ctx context.Context, key string) (Environment, error) {
	stored, err := s.read(key)
	if err != nil {
		return Environment{}, err
	}
	// Secrets that cannot be read are as good as gone.
	data, _ := bounded.ReadFile(stored.SecretsFile, bounded.Small)
	e := Environment{stored.Lasting, decode(data)}
	if e.Secrets == nil && stored.TmuxSocket != "" {
		text, _ := tmuxctl.Hidden(ctx, stored.TmuxSocket, hiddenName(key))
		data, _ = base64.StdEncoding.DecodeString(text)
		e.Secrets = decode(data)
	}
	return e, nil
}

func decode(data []byte) *Secrets {
	var secrets Secrets
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&secrets) != nil {
		return nil
	}
	return &secrets
}

// Forget removes the environment under key, secrets first.
func (s Store) Forget(ctx context.Context, key string) error {
	stored, _ := s.read(key) // a damaged file goes all the same
	if err := stored.forgetSecrets(ctx, key); err != nil {
		return err
	}
	return remove(s.path(key))
}

func (e entry) forgetSecrets(ctx context.Context, key string) (err error) {
	if e.TmuxSocket != "" {
		if err = tmuxctl.Hide(ctx, e.TmuxSocket, hiddenName(key), ""); errors.Is(err, tmuxctl.ErrNoServer) {
			err = nil
		}
	}
	return errors.Join(err, remove(e.SecretsFile))
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Keys returns the keys of the environments that were saved before a time.
func (s Store) Keys(before time.Time) (keys []string) {
	files, _ := os.ReadDir(s.dir()) // no folder, no keys
	for _, file := range files {
		key, isEntry := strings.CutSuffix(file.Name(), ".json")
		if info, err := file.Info(); isEntry && err == nil && info.ModTime().Before(before) {
			keys = append(keys, key)
		}
	}
	return keys
}
