package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
)

const (
	apiKey = "sk-ant-made-up-key-00000000000000000000"
	// rootVar names the lab's folder, and so marks its processes.
	rootVar = "REAPER_LAB"
)

// systemTools are linked into Bin, where the machine has them.
var systemTools = strings.Fields(`sh bash zsh fish dash git node env ps id uname hostname locale stty tty tput clear getconf
	awk basename cat chmod cp cut date dirname echo false find grep head kill ln ls mkdir mkfifo mktemp mv nohup printenv
	printf readlink rm sed seq setsid sleep sort tail tee test touch tr true wc which xargs`)

func (l *Lab) baseEnv() []string {
	tmp := filepath.Join(l.root, "tmp")
	panesOnly := "1"
	if Real() {
		panesOnly = "" // every process in the namespace is a lab's
	}
	return []string{
		"REAPER_PANES_ONLY=" + panesOnly,
		rootVar + "=" + l.root,
		"HOME=" + l.Home, "USER=dev", "PATH=" + l.Bin, "SHELL=" + filepath.Join(l.Bin, "bash"),
		"LANG=" + utf8Locale(), "TERM=xterm-256color",
		"TMPDIR=" + tmp, "TMUX_TMPDIR=" + tmp, "CLAUDE_CODE_TMPDIR=" + tmp, "XDG_RUNTIME_DIR=" + tmp,
		"XDG_CONFIG_HOME=" + filepath.Join(l.Home, ".config"),
		"XDG_STATE_HOME=" + filepath.Join(l.Home, ".local", "state"),
		"XDG_DATA_HOME=" + filepath.Join(l.Home, ".local", "share"),
		"XDG_CACHE_HOME=" + filepath.Join(l.Home, ".cache"),
		"GIT_CONFIG_NOSYSTEM=1", "BASH_SILENCE_DEPRECATION_WARNING=1", "ENV=" + filepath.Join(l.Home, ".shrc"),
		"ANTHROPIC_BASE_URL=" + l.API.URL(), "ANTHROPIC_API_KEY=" + apiKey, "DISABLE_AUTOUPDATER=1",
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(l.root, "race"),
	}
}

// furnish fills Bin and Home.
func (l *Lab) furnish() {
	l.t.Helper()
	// Without its folder of completions, fish starts a program to make them.
	for _, dir := range []string{l.Bin, filepath.Join(l.root, "tmp"), filepath.Join(l.Home, ".local/share/fish/generated_completions")} {
		l.check(os.MkdirAll(dir, 0o700))
	}
	links := map[string]string{"claude": l.programs.claude, "reaper": l.programs.reaper, "tmux": l.programs.tmux}
	for _, tool := range systemTools {
		if path, err := exec.LookPath(tool); err == nil {
			links[tool] = path
		}
	}
	for name, target := range links {
		l.check(os.Symlink(target, filepath.Join(l.Bin, name)))
	}

	// A login shell reads the system's profile, which sets PATH: each file takes it back.
	path := "export PATH=" + Quote(l.Bin) + "\n"
	posix := path + "PS1='" + Prompt + " '\n"
	for name, content := range map[string]string{
		".profile": posix, ".shrc": posix, ".bashrc": posix, ".zshrc": posix,
		".zshenv":                  path + "unsetopt global_rcs\n",
		".config/fish/config.fish": path + "set fish_greeting\nfunction fish_prompt; echo -n '" + Prompt + " '; end\n",
		".gitconfig":               "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n",
		".claude.json": `{"hasCompletedOnboarding":true,"hasSeenAutoDefaultNudge":true,` +
			`"customApiKeyResponses":{"approved":["` + apiKey[len(apiKey)-20:] + `"]},"projects":{}}`,
		".claude/settings.json": `{"skipDangerousModePermissionPrompt":true,"tui":"default",` +
			`"permissions":{"defaultMode":"default","allow":["Bash(sleep *)","Bash(tail *)","Bash(nohup *)"]}}`,
	} {
		l.WriteFile(name, content)
	}
}

// Script puts a shell script on the lab's PATH, in place of any program of that name.
// It is how a test plays gh or drover, or makes tmux hang for reaper.
func (l *Lab) Script(name, body string) string {
	l.t.Helper()
	path := filepath.Join(l.Bin, name)
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		l.check(err)
	}
	// Written by another process: a file that this one holds open while it forks cannot be run yet.
	l.RunWithInput("#!/bin/sh\n"+body+"\n", "/bin/sh", "-c", `cat >"$0" && chmod +x "$0"`, path).WantCode(0)
	return path
}

// Repo makes ~/code/name, a git repository with one commit that Claude Code trusts.
// It ignores .env and node_modules.
func (l *Lab) Repo(name string) string {
	l.t.Helper()
	dir := filepath.Join(l.Home, "code", name)
	l.WriteFile(filepath.Join(dir, "README"), name+"\n")
	l.WriteFile(filepath.Join(dir, ".gitignore"), ".env\nnode_modules/\n.claude/\n")
	l.Git(dir, "init", "--quiet", "--template=")
	l.Git(dir, "add", ".")
	l.Git(dir, "commit", "--quiet", "--message=Start")
	l.trust(dir)
	return dir
}

// Git runs git in dir, and returns its output.
func (l *Lab) Git(dir string, args ...string) string {
	l.t.Helper()
	return strings.TrimSpace(l.Run("git", append([]string{"-C", dir}, args...)...).WantCode(0).Stdout)
}

func (l *Lab) trust(dir string) {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	path := filepath.Join(l.Home, ".claude.json")
	data, err := os.ReadFile(path)
	l.check(err)
	var file, projects map[string]json.RawMessage
	l.check(json.Unmarshal(data, &file))
	l.check(json.Unmarshal(file["projects"], &projects))
	projects[dir] = []byte(`{"hasTrustDialogAccepted":true}`)
	file["projects"], err = json.Marshal(projects)
	l.check(err)
	data, err = json.Marshal(file)
	l.check(err)
	l.check(renameio.WriteFile(path, data, 0o600))
}

// Set writes one of reaper's settings, such as Set("schedule.idle", "1s"). The
// value is whatever TOML can hold. A running daemon is not told.
func (l *Lab) Set(key string, value any) {
	l.t.Helper()
	dot := strings.LastIndexByte(key, '.')
	if dot < 0 {
		l.t.Fatalf("lab: the setting %q has no section", key)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.config[key[:dot]] == nil {
		l.config[key[:dot]] = map[string]any{}
	}
	l.config[key[:dot]][key[dot+1:]] = value

	var text strings.Builder
	for section, values := range l.config {
		fmt.Fprintf(&text, "[%s]\n", section)
		l.check(toml.NewEncoder(&text).Encode(values))
	}
	path := filepath.Join(l.Home, ".config", "reaper", "config.toml")
	l.check(os.MkdirAll(filepath.Dir(path), 0o700))
	l.check(renameio.WriteFile(path, []byte(text.String()), 0o600))
}
