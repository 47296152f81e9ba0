package lab

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// namespaceVar holds the pid namespace that our own init is in.
const namespaceVar = "REAPER_LAB_NAMESPACE"

// seal runs this program three deep: it becomes unshare, which starts it as the
// namespaces' init, which starts it to do the work. Only the last returns.
func seal() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	argv := append([]string{self}, os.Args[1:]...)
	switch mark := os.Getenv(namespaceVar); {
	case mark == "":
		return unshare(argv)
	case mark == "new" && os.Getpid() == 1:
		return beInit(argv)
	}
	return checkSealed()
}

func unshare(argv []string) error {
	path, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	flags := []string{"unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--user", "--map-root-user")
	}
	if err := os.Setenv(namespaceVar, "new"); err != nil {
		return err
	}
	return syscall.Exec(path, slices.Concat(flags, argv), os.Environ())
}

// beInit runs argv, reaps every orphan meanwhile, and exits as argv does.
func beInit(argv []string) error {
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err := errors.Join(err, os.Setenv(namespaceVar, namespace), raiseLoopback()); err != nil {
		return err
	}
	// An interrupt reaches the child too, which needs us alive while it cleans up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	child, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return err
	}
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return err
		case pid == child && status.Signaled():
			os.Exit(128 + int(status.Signal()))
		case pid == child:
			os.Exit(status.ExitStatus())
		}
	}
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	req, err := unix.NewIfreq("lo")
	if err == nil {
		req.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, req)
	}
	return errors.Join(err, unix.Close(fd))
}

// checkSealed fails unless seal has put this process where it sees no network and no one else's processes.
func checkSealed() error {
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err != nil {
		return err
	}
	if namespace != os.Getenv(namespaceVar) {
		return errors.New("refusing to start real agents outside a pid namespace of their own: use lab.Main or lab.Run")
	}
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("refusing to start real agents while the network interface %s is up", i.Name)
		}
	}
	return err
}
