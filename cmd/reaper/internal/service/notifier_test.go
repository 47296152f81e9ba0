package service

import (
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestNotifier(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path must be short
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: "notify"})
	must(t, err)
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", "notify")
	t.Setenv("WATCHDOG_USEC", "90000000")
	t.Setenv("WATCHDOG_PID", "")

	synctest.Test(t, func(*testing.T) {
		n := NewNotifier()
		n.Ready()
		for range 10 {
			n.Progress()
			time.Sleep(time.Second)
		}
		n.Status("A title\nSTOPPING=1")
		n.Reloading()
		n.Stopping()
	})

	want := []string{"READY=1", "WATCHDOG=1", "WATCHDOG=1", "STATUS=A title STOPPING=1", "RELOADING=1", "STOPPING=1"}
	must(t, socket.SetReadDeadline(time.Now().Add(queryTimeout)))
	var got []string
	for range want {
		message := make([]byte, os.Getpagesize())
		n, err := socket.Read(message)
		must(t, err)
		got = append(got, string(message[:n]))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
