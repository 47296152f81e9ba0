package worktree

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	gradle = "../build.gradle ../build.gradle.kts ../settings.gradle ../settings.gradle.kts"
	python = "pyvenv.cfg ../pyproject.toml ../requirements.txt ../Pipfile"
)

// proofs holds, for each name of a directory, the files of which any one shows
// that a tool made it: the tool's own marker in it, or its manifest beside it.
var proofs = map[string]string{
	"node_modules":  "../package.json .package-lock.json .modules.yaml .yarn-integrity .yarn-state.yml",
	".next":         "../package.json BUILD_ID",
	".nuxt":         "../package.json",
	".svelte-kit":   "../package.json",
	".turbo":        "../package.json ../turbo.json",
	".parcel-cache": "../package.json",
	"dist":          "../package.json ../pyproject.toml",
	"target":        "../Cargo.toml ../pom.xml ../build.sbt ../project.clj .rustc_info.json",
	"build":         "CMakeCache.txt build.ninja ../pubspec.yaml " + gradle,
	".gradle":       gradle,
	".venv":         python,
	"venv":          python,
	".tox":          "../tox.ini ../pyproject.toml",
	"vendor":        "../composer.json modules.txt",
	"vendor/bundle": "../../Gemfile",
	"Pods":          "../Podfile",
	".build":        "../Package.swift",
	"_build":        "../mix.exs ../dune-project ../rebar.config",
	"deps":          "../mix.exs",
	".dart_tool":    "../pubspec.yaml",
	".zig-cache":    "../build.zig",
}

// cacheTag begins the CACHEDIR.TAG by which any tool, or the user, can say that a
// directory holds only what can be made again. See https://bford.info/cachedir/.
const cacheTag = "Signature: 8a477f597d28d172789f06886806bc55"

// madeByTool reports whether there is proof of that for dir. Its name alone is
// none: a "target" may be one half of a data set.
func madeByTool(dir string) bool {
	for name, files := range proofs {
		if named(dir, []string{name}) && slices.ContainsFunc(strings.Fields(files), func(file string) bool { return isFile(filepath.Join(dir, file)) }) {
			return true
		}
	}
	tag, _ := readStart(filepath.Join(dir, "CACHEDIR.TAG"), len(cacheTag))
	return bytes.Equal(tag, []byte(cacheTag)) || isFile(filepath.Join(dir, "pyvenv.cfg"))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readStart returns up to limit bytes of a regular file. Opening a named pipe would block.
func readStart(path string, limit int) ([]byte, error) {
	if !isFile(path) {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}
