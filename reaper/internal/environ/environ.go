// Package environ carries what a process inherited to the process that resumes its
// session: variables, umask, niceness and limits. Values that are known to be
// harmless go to disk. The rest are held in memory only, and the disk gets their
// names and salted hashes.
package environ

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/reaper/reaper/reaper/internal/secret"
)

// Environment is what one process was started with.
type Environment struct {
	Lasting
	// Secrets is nil once they are gone, as after a reboot.
	Secrets *Secrets
}

// Lasting is the part of an Environment that may be written to disk.
type Lasting struct {
	Salt      string     `json:"salt"`
	Variables []Variable `json:"variables"`
	// Attributes is nil if they could not be read.
	Attributes *Attributes `json:"attributes,omitempty"`
	// Cap is the innermost cgroup that limited its memory, if one did.
	Cap string `json:"cap,omitempty"`
}

// Variable has its value if that is harmless, and otherwise a hash of it.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
	Hash  string `json:"hash,omitempty"`
}

// Secrets is the part of an Environment that is held in memory only.
type Secrets struct {
	// Env is all of the process's variables, byte for byte.
	Env   []string
	Flags secret.Values
}

// Capture sorts a process's variables into what may last and what may not.
func Capture(env []string, flags secret.Values, attributes *Attributes) Environment {
	e := Environment{Lasting{Salt: rand.Text(), Attributes: attributes}, &Secrets{Env: env, Flags: flags}}
	for _, entry := range env {
		switch name, value, _ := strings.Cut(entry, "="); {
		case ofTerminal(entry):
		case harmless(entry):
			e.Variables = append(e.Variables, Variable{Name: name, Value: value})
		default:
			e.Variables = append(e.Variables, Variable{Name: name, Hash: e.hash(value)})
		}
	}
	return e
}

// hash is short, so that it can show a change but cannot single out a guess from many.
func (l Lasting) hash(value string) string {
	sum := sha256.Sum256([]byte(l.Salt + value))
	return hex.EncodeToString(sum[:4])
}

// Restore returns the variables for a process that is started from a shell with the
// variables present. Where a value is gone it takes the shell's, and changed names
// those that the shell lacks or has otherwise.
func (e Environment) Restore(present []string) (env, changed []string) {
	if len(e.Variables) == 0 { // the kernel withheld them
		return present, nil
	}
	if e.Secrets != nil {
		env = slices.DeleteFunc(slices.Clone(e.Secrets.Env), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			_, set := Lookup(present, name)
			return ofTerminal(entry) && !set
		})
	} else {
		env, changed = e.rebuild(present)
	}
	return With(env, slices.DeleteFunc(slices.Clone(present), func(entry string) bool { return !ofTerminal(entry) })...), changed
}

func (l Lasting) rebuild(present []string) (env, changed []string) {
	for _, v := range l.Variables {
		value, set := v.Value, true
		if v.Hash != "" {
			if value, set = Lookup(present, v.Name); !set || l.hash(value) != v.Hash {
				changed = append(changed, v.Name)
			}
		}
		if set {
			env = append(env, v.Name+"="+value)
		}
	}
	return env, changed
}

// Flags returns the flag values that were withheld, or nil once they are gone.
func (e Environment) Flags() secret.Values {
	if e.Secrets == nil {
		return nil
	}
	return e.Secrets.Flags
}

// Mask hides the secrets in a copy of a screen.
func (s Secrets) Mask(screen string) string {
	private := slices.DeleteFunc(slices.Clone(s.Env), func(entry string) bool { return ofTerminal(entry) || harmless(entry) })
	return secret.Mask(screen, private, s.Flags)
}

// Lookup returns the value of a variable in env.
func Lookup(env []string, name string) (value string, set bool) {
	for _, entry := range env {
		if value, set = strings.CutPrefix(entry, name+"="); set {
			return value, true
		}
	}
	return "", false
}

// With returns env with the given NAME=value entries in place of any of those names.
func With(env []string, entries ...string) []string {
	env = slices.Clone(env)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		if i := slices.IndexFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }); i >= 0 {
			env[i] = entry
		} else {
			env = append(env, entry)
		}
	}
	return env
}
