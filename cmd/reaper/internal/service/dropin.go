package service

import (
	"fmt"
	"strings"
)

// unitEscapes keep text whole inside double quotes, and out of reach of specifiers such as %h.
var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)

func unitQuote(text string) string { return `"` + unitEscapes.Replace(text) + `"` }

// paneDropIn is for the scopes in which tmux puts its panes. By default systemd
// ends a whole scope once the kernel has killed one process in it.
const paneDropIn = `# Written by "reaper service install", and removed by "reaper service uninstall".
# When the kernel kills a process for memory, the rest of its tmux pane lives on.
[Scope]
OOMPolicy=continue
`

// dropIn returns the part of the unit that differs from user to user.
func dropIn(c command) string {
	var b strings.Builder
	b.WriteString("# Written by \"reaper service install\", which replaces it on an upgrade.\n")
	fmt.Fprintf(&b, "[Service]\nExecStart=\nExecStart=%s\n", execLine(c.Argv))
	fmt.Fprintf(&b, "ExecStopPost=\nExecStopPost=-%s\n", execLine([]string{c.Argv[0], "brake-release"}))
	for _, v := range c.Env {
		if v.Value != "" {
			fmt.Fprintf(&b, "Environment=%s\n", unitQuote(v.Name+"="+v.Value))
		} else {
			// The manager may have a value that the shell lacks.
			fmt.Fprintf(&b, "UnsetEnvironment=%s\n", v.Name)
		}
	}
	return b.String()
}

func execLine(argv []string) string {
	// systemd takes these characters in an argument, but not in the program's path.
	if strings.ContainsAny(argv[0], `"'\$*?[`) {
		argv = append([]string{"/bin/sh", "-c", `exec "$@"`, "sh"}, argv...)
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = unitQuote(strings.ReplaceAll(arg, "$", "$$"))
	}
	return strings.Join(words, " ")
}
