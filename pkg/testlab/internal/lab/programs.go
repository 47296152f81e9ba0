package lab

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

const module = "github.com/reaper/reaper"

// programs are the paths of what a lab runs.
type programs struct{ reaper, claude, mcp, hook, tmux string }

// Real reports whether the real agents play, and not the stand-in.
func Real() bool { return agentsDir() != "" }

func agentsDir() string { return os.Getenv("REAPER_LAB_AGENTS") }

// builtDir holds what this process compiled, until Main or Run removes it.
var builtDir string

var findPrograms = sync.OnceValues(func() (p programs, err error) {
	dir := os.Getenv("REAPER_LAB_BIN")
	if dir == "" {
		if builtDir, err = os.MkdirTemp("", "lab-bin"); err != nil {
			return p, err
		}
		if err := Build(builtDir); err != nil {
			return p, err
		}
		dir = builtDir
	}
	claude := filepath.Join(dir, "claude")
	if Real() {
		platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
		claude = filepath.Join(agentsDir(), "@anthropic-ai", "claude-code-"+platform, "claude")
	}
	for path, name := range map[*string]string{
		&p.reaper: cmp.Or(os.Getenv("REAPER_LAB_REAPER"), filepath.Join(dir, "reaper")),
		&p.tmux:   cmp.Or(os.Getenv("REAPER_LAB_TMUX"), "tmux"),
		&p.claude: claude,
		&p.mcp:    filepath.Join(dir, "mcp"),
		&p.hook:   filepath.Join(dir, "hook"),
	} {
		if *path, err = exec.LookPath(name); err != nil {
			return p, err
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return p, err
		}
	}
	return p, nil
})

// Build compiles reaper, the stand-in and their helpers into dir, for REAPER_LAB_BIN.
// reaper gets its test hooks, and the race detector if this program has it.
func Build(dir string) error {
	const here = module + "/pkg/testlab/"
	dir += string(filepath.Separator)
	if err := goBuild("0", "-o", dir, here+"standin", here+"standin/mcp", here+"hook"); err != nil {
		return err
	}
	// Named on disk, not by a link, since macOS names a process after its file.
	if err := os.Rename(dir+"standin", dir+"claude"); err != nil {
		return err
	}
	if err := touchSources(); err != nil || os.Getenv("REAPER_LAB_REAPER") != "" {
		return err
	}
	args := []string{"-tags", "testhooks", "-o", dir, module + "/cmd/reaper"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return goBuild("1", append([]string{"-race"}, args...)...)
	}
	return goBuild("0", args...)
}

func goBuild(cgo string, args ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-buildvcs=false", "-ldflags=-w"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return nil
}

// touchSources lists the module's folders. go test notes that, and so will not
// answer from its cache once a file of a program built here has changed.
func touchSources() error {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return fmt.Errorf("finding the module: %w", err)
	}
	return filepath.WalkDir(strings.TrimSpace(string(root)), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		return err
	})
}

func utf8Locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
