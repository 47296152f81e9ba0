package proctree

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestListens(t *testing.T) {
	listener := func(network, address string) *os.File {
		l, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = l.Close() })
		file, err := l.(interface{ File() (*os.File, error) }).File()
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	agents := os.NewFile(uintptr(pair[1]), "agent")
	defer agents.Close()

	for name, c := range map[string]struct {
		socket *os.File
		want   bool
	}{
		"an agent's channel": {os.NewFile(uintptr(pair[0]), "server"), false},
		"a port":             {listener("tcp", "127.0.0.1:0"), true},
		"a named socket":     {listener("unix", filepath.Join(t.TempDir(), "s")), true},
		"a name with spaces": {listener("unix", filepath.Join(t.TempDir(), "a b")), true},
	} {
		child := exec.Command("sleep", "60")
		child.Stdin = c.socket
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		p, _ := Lookup(child.Process.Pid) // Listens fails too
		if got, err := p.Listens(); got != c.want || err != nil {
			t.Errorf("%s: %v, %v", name, got, err)
		}
		_, _, _ = child.Process.Kill(), child.Wait(), c.socket.Close()
	}
}
