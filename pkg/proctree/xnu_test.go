package proctree

import (
	"encoding/binary"
	"slices"
	"syscall"
	"testing"
	"time"
	"unsafe"
)

func TestLayoutsMatchTheHeaders(t *testing.T) {
	var r rusageInfo
	var v vnodePath
	got := []uintptr{
		unsafe.Offsetof(r.User), unsafe.Offsetof(r.System), unsafe.Offsetof(r.Footprint),
		unsafe.Offsetof(r.ChildrenUser), unsafe.Offsetof(r.ChildrenSystem), unsafe.Sizeof(r),
		unsafe.Offsetof(v.Mode), unsafe.Offsetof(v.Device), unsafe.Offsetof(v.Path), unsafe.Sizeof(v),
	}
	if want := []uintptr{16, 24, 72, 96, 104, 160, 4, 116, 152, 1176}; !slices.Equal(got, want) {
		t.Errorf("offsets and sizes %v, want %v", got, want)
	}
}

func TestMachTicksBecomeTime(t *testing.T) {
	const hz = 24_000_000 // Apple Silicon
	info := rusageInfo{User: 86400 * hz, System: hz / 2, ChildrenUser: 2 * hz, ChildrenSystem: hz, Footprint: 7}
	if got, want := info.usage(hz), (Usage{Memory: 7, CPU: 24*time.Hour + 3500*time.Millisecond, Reaped: 3 * time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestVnodeAsStdin(t *testing.T) {
	for _, tt := range []struct {
		path   string
		mode   uint16
		device uint32
		want   Stdin
	}{
		{"", syscall.S_IFCHR | 0o620, 16<<24 | 3, StdinTerminal},
		{"/dev/ttys009", syscall.S_IFCHR, 16<<24 | 9, StdinTerminal},
		{"/dev/null", syscall.S_IFCHR, 3<<24 | 2, StdinFile},
		{"/tmp/fifo", syscall.S_IFIFO, 0, StdinChannel},
		{"/tmp/input", syscall.S_IFREG, 0, StdinFile},
	} {
		file := vnodePath{Mode: tt.mode, Device: tt.device}
		copy(file.Path[:], tt.path)
		if got := file.stdin(16<<24 | 3); got != tt.want {
			t.Errorf("%q is of kind %d, want %d", tt.path, got, tt.want)
		}
	}
}

func TestParseProcArgs(t *testing.T) {
	data := append(binary.LittleEndian.AppendUint32(nil, 4),
		"/bin/claude\x00\x00\x00\x00claude\x00\x00two words\x00\x00A=1\x00B=\x00\x00\x00"...)
	exe, argv, env, err := parseProcArgs(data)
	if err != nil || exe != "/bin/claude" || !slices.Equal(argv, []string{"claude", "", "two words", ""}) || !slices.Equal(env, []string{"A=1", "B="}) {
		t.Errorf("got %q, %q, %q, %v", exe, argv, env, err)
	}
	for _, length := range []int{0, 3, 4, 26} {
		if _, argv, _, err := parseProcArgs(data[:length]); err == nil {
			t.Errorf("%d bytes gave %q and no error", length, argv)
		}
	}
}

func TestATitleDoesNotHideTheEnvironment(t *testing.T) {
	args := []byte("node\x00/lib/cli.js\x00")
	clear(args)
	copy(args, "claude")
	data := slices.Concat(binary.LittleEndian.AppendUint32(nil, 2), []byte("/bin/node\x00\x00"), args, []byte("HOME=/Users/jo\x00"))
	_, argv, env, err := parseProcArgs(data)
	if err != nil || !slices.Equal(argv, []string{"claude", ""}) || !slices.Equal(env, []string{"HOME=/Users/jo"}) {
		t.Errorf("got %q, %q, %v", argv, env, err)
	}
}
