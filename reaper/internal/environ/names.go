package environ

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reaper/reaper/reaper/internal/secret"
)

// patterns match the names of variables, with * for any text.
type patterns []string

func (p patterns) match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well formed
		return matched
	})
}

// terminalNames describe a terminal, a login or one run of a shell. Their old values
// would name a pane, a socket or a display that may be gone.
var terminalNames = patterns(strings.Fields(`
	PWD TERM TERM_* TERMINFO COLORTERM COLORFGBG COLUMNS LINES TMUX TMUX_* STY WINDOW WINDOWID GPG_TTY LC_TERMINAL*
	ITERM_* KITTY_* WEZTERM_* ALACRITTY_* GHOSTTY_* KONSOLE_* GNOME_TERMINAL_* VTE_VERSION WT_SESSION WSL_INTEROP
	VSCODE_IPC_HOOK* VSCODE_GIT_IPC_HANDLE SSH_AUTH_SOCK SSH_AGENT_PID SSH_CLIENT SSH_CONNECTION SSH_TTY KRB5CCNAME
	DISPLAY WAYLAND_DISPLAY XAUTHORITY SWAYSOCK I3SOCK HYPRLAND_INSTANCE_SIGNATURE SESSION_MANAGER DBUS_SESSION_BUS_ADDRESS
	XDG_RUNTIME_DIR XDG_SESSION_* XDG_SEAT XDG_VTNR INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MANAGERPID
	SECURITYSESSIONID XPC_* STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID`))

// harmlessNames hold a choice, and never a credential. No address is among them: a
// token can be part of one, and one that outlasted its key would be sent another's.
// Nor is all of LC_*: ssh passes those on, so people put anything in them.
var harmlessNames = patterns(strings.Fields(`
	_ PATH MANPATH INFOPATH HOME OLDPWD USER LOGNAME HOSTNAME SHELL SHLVL ENV TMPDIR MAIL LANG LANGUAGE TZ
	LC_ALL LC_ADDRESS LC_COLLATE LC_CTYPE LC_IDENTIFICATION LC_MEASUREMENT LC_MESSAGES LC_MONETARY LC_NAME LC_NUMERIC
	LC_PAPER LC_TELEPHONE LC_TIME XDG_*_HOME XDG_*_DIRS XDG_CURRENT_DESKTOP XDG_MENU_PREFIX
	EDITOR VISUAL PAGER LESS LS_COLORS LSCOLORS CC CXX NODE_ENV RAILS_ENV GOPATH GOROOT GOBIN GOFLAGS PYTHONPATH
	VIRTUAL_ENV CONDA_DEFAULT_ENV RBENV_VERSION PYENV_VERSION RUSTUP_TOOLCHAIN NVM_BIN NVM_INC KUBECONFIG
	AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION CLOUD_ML_REGION CLOUDSDK_ACTIVE_CONFIG_NAME DOCKER_CONTEXT
	ANTHROPIC_MODEL ANTHROPIC_*_MODEL CLAUDE_CODE_*_MODEL CLAUDE_CODE_EFFORT_LEVEL CLAUDE_CODE_TASK_LIST_ID
	MAX_THINKING_TOKENS *_TIMEOUT *_TIMEOUT_MS`))

// placeNames are harmless when they hold an absolute path.
var placeNames = patterns(strings.Fields(`*_HOME *_DIR *_TMPDIR *_ROOT *_PREFIX *_PATH *_FILE *_CONFIG`))

func ofTerminal(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return terminalNames.match(name)
}

func harmless(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	if slices.Contains([]string{"", "0", "1", "true", "false"}, value) {
		return true
	}
	known := harmlessNames.match(name) || placeNames.match(name) && path.IsAbs(value)
	return known && utf8.ValidString(value) && !secret.Likely(value)
}

// cloudPrefixes begin the names of variables that pick an account or an endpoint at
// the providers that every agent can use.
var cloudPrefixes = strings.Fields("ANTHROPIC_ OPENAI_ OPENROUTER_ GEMINI_ AWS_ AZURE_ GOOGLE_ CLOUDSDK_ VERTEX_")

// Accounts returns those of names that pick an account or a provider. prefixes are the agent's own.
func Accounts(names, prefixes []string) []string {
	prefixes = slices.Concat(prefixes, cloudPrefixes)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.HasSuffix(name, "_API_KEY") && !slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
	})
}
