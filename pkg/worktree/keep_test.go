package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/pkg/proctree"
)

const pem = "-----BEGIN PRIVATE KEY-----\nmade+up\n-----END PRIVATE KEY-----\n"

var allBuilt = []string{".venv", "node_modules", "target", "web/node_modules"}

// newBuilt returns a repository in which tools have made allBuilt, keys and links included.
func newBuilt(t *testing.T) string {
	t.Helper()
	repo := newRepo(t)
	for name, content := range map[string]string{
		".gitignore": "node_modules\ntarget\n.venv\ndata/*\n", "package.json": "", "web/package.json": "", "Cargo.toml": "",
		"target/debug/app":                                 "x",
		"node_modules/@a/tls/package.json":                 "",
		"node_modules/@a/tls/test/server.key":              pem,
		"node_modules/@a/tls/.env":                         "",
		".venv/pyvenv.cfg":                                 "",
		".venv/lib/site-packages/certifi/cacert.pem":       "",
		".venv/lib/site-packages/web/test.key":             pem,
		".venv/lib/site-packages/web-1.0.dist-info/RECORD": "web/test.key,sha256=x,62\n",
	} {
		write(t, repo, name, content)
	}
	sh(t, repo, `mkdir web/node_modules .venv/bin && ln -s ../../node_modules/@a/tls web/node_modules/tls &&
		ln -s ../web node_modules/web && ln -s /bin/sh .venv/bin/python`)
	return repo
}

// wantKept cleans repo. Only kept may be left, and the notes must give why.
func wantKept(t *testing.T, repo, why string, kept ...string) {
	t.Helper()
	done, err := Clean(t.Context(), repo, rebuildable)
	must(t, err)
	for _, dir := range slices.Concat(allBuilt, kept) {
		if exists(repo, dir) != slices.Contains(kept, dir) {
			t.Errorf("%s exists: %v; want only %v kept", dir, exists(repo, dir), kept)
		}
	}
	if len(done.Notes) != len(kept) || !strings.Contains(strings.Join(done.Notes, "\n"), why) {
		t.Errorf("the notes are %q, want %d with %q", done.Notes, len(kept), why)
	}
}

func TestCleanKeepsWhatNoBuildBringsBack(t *testing.T) {
	const unproven, secret, linked = "nothing shows", "may be a key", "links to it"
	const other = "git worktree add -q ../other && "
	for name, tc := range map[string]struct{ script, why, kept string }{
		"nothing":                 {"true", "", ""},
		"a tagged cache":          {"rm Cargo.toml && echo '" + cacheTag + "' >target/CACHEDIR.TAG", "", ""},
		"a data set":              {"mkdir -p data/target && touch data/target/train.fr data/README && git add -f data/README", unproven, "data/target"},
		"another tool's manifest": {"rm Cargo.toml", unproven, "target"},
		"a false tag":             {"rm Cargo.toml && mkfifo target/CACHEDIR.TAG", unproven, "target"},

		"a key pair":                 {"mkdir target/deploy && touch target/deploy/app-keypair.json", secret, "target"},
		"a key by any name":          {"cp node_modules/@a/tls/test/server.key target/deploy", secret, "target"},
		"a key pair by any name":     {`printf '[%s7]' "$(yes 200, | head -n 63)" >target/id.json`, secret, "target"},
		"a list of numbers":          {"echo '[1,2,3]' >target/id.json", "", ""},
		"an env file":                {"touch .venv/.env", secret, ".venv"},
		"a key that pip did not put": {"touch .venv/lib/site-packages/web/mine.key", secret, ".venv"},
		"an env file's backup":       {"touch .venv/.env~", secret, ".venv"},
		"a key store's backup":       {"touch target/release.jks.bak", secret, "target"},
		"an env file for one stage":  {"touch target/app.env.production", secret, "target"},
		"a folder of env files":      {"mkdir .venv/.envs && touch .venv/.envs/django", secret, ".venv"},
		"a module about env files":   {"touch target/process.env.js", "", ""},
		"any key among pip's files":  {"cp node_modules/@a/tls/test/server.key .venv/lib/site-packages/deploy", secret, ".venv"},
		"any key in a Node package":  {"cd node_modules/@a/tls && cp test/server.key deploy && touch -t 202001010000 package.json .env test/*", secret, "node_modules"},
		"a compiled test key":        {"cp node_modules/@a/tls/test/server.key .venv/lib/site-packages/web/keys.pyc", "", ""},
		"a key beside the packages":  {"touch node_modules/.env.local", secret, "node_modules"},
		"a key added to a package":   {"touch -t 202001010000 node_modules/@a/tls/package.json", secret, "node_modules"},

		"another tree's link":         {other + `ln -s "$PWD/node_modules" ../other/node_modules`, linked, "node_modules"},
		"a link deep in another tree": {other + "mkdir -p ../other/target/debug && ln -s ../../../app/target/debug/app ../other/target/debug", linked, "target"},
		"a link to the folder above":  {other + "ln -s ../app/web ../other/web", linked, "node_modules web/node_modules"},
		"a neighbour's link":          {"mkdir ../fork && ln -s ../app/node_modules ../fork/node_modules", linked, "node_modules"},
		"a link to the whole tree":    {"ln -s app ../current", "", ""},
		"a link in this tree":         {"ln -s target/debug/app run", linked, "target"},
		"a link through it":           {"ln -s .venv/bin/python python", linked, ".venv"},
		"a link from what is kept":    {"touch web/node_modules/.env", linked, "node_modules web/node_modules"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newBuilt(t)
			sh(t, repo, tc.script)
			wantKept(t, repo, tc.why, strings.Fields(tc.kept)...)
		})
	}
}

func TestCleanKeepsAProgramThatIsLinkedOntoThePath(t *testing.T) {
	repo, bin := newBuilt(t), t.TempDir()
	t.Setenv("PATH", os.Getenv("PATH")+":"+bin+":"+filepath.Join(repo, ".venv/bin"))
	must(t, os.Symlink(filepath.Join(repo, "target/debug/app"), filepath.Join(bin, "app")))
	wantKept(t, repo, "links to it", "target")
}

func TestAKeyOlderThanItsManifestWasNotUnpackedWithIt(t *testing.T) {
	changed := func(seconds int64) *unix.Stat_t { return &unix.Stat_t{Ctim: unix.NsecToTimespec(seconds * 1e9)} }
	if !writtenTogether(changed(100), changed(99)) || writtenTogether(changed(100), changed(1)) {
		t.Error("only a file of the same few seconds came with the manifest")
	}
}

// An interpreter closes its scripts once it has read them, and loads more when it needs them.
func TestWorksInFollowsThePathsThatAProcessWasGiven(t *testing.T) {
	repo := newBuilt(t)
	above := filepath.Dir(repo)
	sh(t, above, "ln -s app current")
	venv := []string{"VIRTUAL_ENV=" + repo + "/.venv"}
	for name, tc := range map[string]struct {
		p    proctree.Detail
		want bool
	}{
		"relative":                {proctree.Detail{Dir: above, Argv: []string{"node", "app/node_modules/.bin/vite"}}, true},
		"relative, as a flag":     {proctree.Detail{Dir: above + "/other", Argv: []string{"vite", "--root=../app"}}, true},
		"through a link":          {proctree.Detail{Dir: "/", Argv: []string{above + "/current/.venv/bin/python"}}, true},
		"in a class path":         {proctree.Detail{Dir: "/", Argv: []string{"java", "-cp", "/lib/a.jar:" + repo + "/target/classes"}}, true},
		"an activated Python":     {proctree.Detail{Dir: "/", Exe: "/usr/bin/python3.13", Env: venv}, true},
		"Node's modules":          {proctree.Detail{Dir: "/", Exe: "/usr/bin/node", Env: []string{"NODE_PATH=" + repo + "/node_modules"}}, true},
		"an inherited variable":   {proctree.Detail{Dir: "/", Exe: "/bin/bash", Env: venv}, false},
		"a word that is its name": {proctree.Detail{Dir: above, Argv: []string{"man", "app"}}, false},
		"a neighbour":             {proctree.Detail{Dir: above, Argv: []string{"node", "app2/x.js", "./"}}, false},
	} {
		if tc.p.Mine = true; WorksIn(repo, tc.p) != tc.want {
			t.Errorf("%s: got %t", name, !tc.want)
		}
	}
}

func TestCleanKeepsWhatIsInUse(t *testing.T) {
	start := func(t *testing.T, program, dir string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, "600")
		cmd.Dir = dir
		must(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it
	}
	for name, use := range map[string]func(t *testing.T, dir string){
		"an open file": func(t *testing.T, dir string) {
			t.Helper()
			file, err := os.Open(filepath.Join(dir, "app"))
			must(t, err)
			t.Cleanup(func() { must(t, file.Close()) })
		},
		"a mapped file": func(t *testing.T, dir string) {
			t.Helper()
			file, err := os.Open(filepath.Join(dir, "app"))
			must(t, err)
			defer file.Close()
			memory, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ, unix.MAP_SHARED)
			must(t, err)
			t.Cleanup(func() { must(t, unix.Munmap(memory)) })
		},
		"a running program": func(t *testing.T, dir string) {
			t.Helper()
			sh(t, dir, "cp /bin/sleep .")
			start(t, filepath.Join(dir, "sleep"), "/")
		},
		"a working directory": func(t *testing.T, dir string) {
			t.Helper()
			start(t, "sleep", dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newBuilt(t)
			use(t, filepath.Join(repo, "target/debug"))
			wantKept(t, repo, "is using it", "target")
		})
	}
}
