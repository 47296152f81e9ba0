package worktree

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/internal/bounded"
)

var (
	secretName = regexp.MustCompile(`(?i)^(?:\.env[._-].*|\.envrc|\.dev\.vars|\.(?:npm|net|pypi)rc|id_(?:rsa|dsa|ecdsa|ed25519)[^.]*|` +
		`.*\.(?:env|key|pem|p8|p12|pfx|ppk|jks|keystore|kdbx)|credentials|\.secrets?|\.git-credentials|\.pgpass|` +
		`.*(?:keypair|keystore|wallet|credentials|secrets?|service[-_]?account).*\.(?:json|ya?ml|toml))$`)
	// publicName matches what only looks like one: a template, or a list of certificates.
	publicName = regexp.MustCompile(`(?i)^(?:\.env.*\.(?:example|sample|template)|(?:cacerts?|ca-bundle|roots)\.pem)$`)
	// variant matches what is added to the name of a backup, or of the file for one stage.
	variant = regexp.MustCompile(`(?i)(?:~|[._-](?:bak|backup|old|orig|save|local|dev|development|staging|prod|production|\d+))+$`)
	// privateKey matches the start of one in PEM form, also within a JSON string; one
	// of age's; and a file of 64 bytes as a JSON list, which is a Solana key pair.
	privateKey = regexp.MustCompile(`PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+[\w+/-]|AGE-SECRET-KEY-1[0-9A-Z]{58}|` +
		`\A\s*\[(?:\s*\d{1,3},){63}\s*\d{1,3}\s*\]\s*\z`)

	// nodePackage matches the folder of the innermost package that holds a path.
	nodePackage  = regexp.MustCompile(`(?s)^.*/node_modules/(?:@[^/]+/)?[^./@][^/]*/`)
	sitePackages = regexp.MustCompile(`(?s)^.*/site-packages/`)
)

const (
	// maxKeySize is more than any private key takes. Larger files are judged by name alone.
	maxKeySize = 16 << 10
	// unpackTime is how long an installer may take over the files of one package.
	unpackTime = 10 * time.Second
)

// objectToSecrets objects to a key or an env file under dir, which no build would
// bring back. One that came with an installed package is not the user's, and does.
func objectToSecrets(ctx context.Context, dir string) error {
	installed := pythonFiles{}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil || !entry.Type().IsRegular() {
			return err
		}
		// Only what lies from dir down counts: the project may itself be in a node_modules.
		parent := filepath.Dir(dir)
		node, site := nodePackage.FindString(path[len(parent):]), sitePackages.FindString(path[len(parent):])
		secret := namedAsSecret(path[len(dir):])
		switch {
		case site != "" && (filepath.Ext(path) == ".pyc" || installed.lists(parent+site, path)),
			node != "" && unpackedWith(parent+node+"package.json", path):
			return nil
		case !secret:
			secret, err = holdsPrivateKey(path, entry)
		}
		if secret {
			return objection(fmt.Sprintf("%q may be a key or an env file", path[len(dir)+1:]))
		}
		return err
	})
}

func namedAsSecret(path string) bool {
	name := filepath.Base(path)
	if publicName.MatchString(name) {
		return false
	}
	return secretName.MatchString(name) || secretName.MatchString(variant.ReplaceAllString(name, "")) ||
		strings.Contains(path, "/.envs/") || strings.Contains(path, "/.secrets/")
}

func holdsPrivateKey(path string, entry fs.DirEntry) (bool, error) {
	if info, err := entry.Info(); err != nil || info.Size() > maxKeySize {
		return false, err
	}
	content, err := readStart(path, maxKeySize)
	return privateKey.Match(content), err
}

// unpackedWith reports whether path was put in place along with its package's
// manifest, and not changed since. npm keeps no list of a package's files.
func unpackedWith(manifest, path string) bool {
	var first, file unix.Stat_t
	if unix.Lstat(manifest, &first) != nil || unix.Lstat(path, &file) != nil {
		return false
	}
	return writtenTogether(&first, &file)
}

func writtenTogether(first, file *unix.Stat_t) bool {
	// A file that pnpm or bun has linked from its store has the store's times.
	// One that Yarn has unpacked has the archive's mtime, which may be much older.
	changed, modified := time.Duration(file.Ctim.Nano()-first.Ctim.Nano()), time.Duration(file.Mtim.Nano()-first.Mtim.Nano())
	return file.Nlink > 1 && first.Nlink > 1 || max(changed.Abs(), modified) <= unpackTime
}

// pythonFiles holds, for each site-packages folder, the files that its packages installed.
type pythonFiles map[string]map[string]bool

func (p pythonFiles) lists(site, path string) bool {
	if p[site] == nil {
		p[site] = map[string]bool{}
		// A list that cannot be read vouches for nothing.
		lists, _ := fs.Glob(os.DirFS(site), "*.dist-info/RECORD")
		for _, list := range lists {
			text, _ := bounded.ReadFile(site+list, bounded.Small)
			rows, _ := csv.NewReader(strings.NewReader(string(text))).ReadAll()
			for _, row := range rows {
				p[site][filepath.Join(site, row[0])] = true
			}
		}
	}
	return p[site][path]
}
