package environ

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// LookPath returns the file that a shell with the variables env would run for program, or "".
func LookPath(program string, env []string) string {
	candidates := []string{program}
	if !strings.Contains(program, "/") {
		searchPath, _ := Lookup(env, "PATH")
		candidates = nil
		for _, dir := range filepath.SplitList(searchPath) {
			candidates = append(candidates, filepath.Clean(dir)+"/"+program)
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}
