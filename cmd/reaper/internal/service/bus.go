package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// bus is the part of systemd's D-Bus interface that reaper uses.
type bus interface {
	GetManagerProperty(name string) (string, error)
	GetUnitPropertiesContext(ctx context.Context, unit string) (map[string]any, error)
	GetUnitTypePropertiesContext(ctx context.Context, unit, unitType string) (map[string]any, error)
	ReloadContext(ctx context.Context) error
	EnableUnitFilesContext(ctx context.Context, units []string, runtime, force bool) (bool, []sdbus.EnableUnitFileChange, error)
	DisableUnitFilesContext(ctx context.Context, units []string, runtime bool) ([]sdbus.DisableUnitFileChange, error)
	ResetFailedUnitContext(ctx context.Context, unit string) error
	RestartUnitContext(ctx context.Context, unit, mode string, result chan<- string) (int, error)
	StopUnitContext(ctx context.Context, unit, mode string, result chan<- string) (int, error)
	Close()
}

func privateSocket(runtimeDir string) string { return filepath.Join(runtimeDir, "systemd", "private") }

// connect reaches the user's manager, until ctx ends: on the user's bus or, on a
// server that has none, directly. go-systemd's own way would start dbus-launch
// there, and would follow $DBUS_SESSION_BUS_ADDRESS to a bus with no systemd on it.
func connect(ctx context.Context, runtimeDir string) (bus, error) {
	conn, err := sdbus.NewConnection(func() (*dbus.Conn, error) {
		userBus := filepath.Join(runtimeDir, "bus")
		if _, err := os.Stat(userBus); err == nil {
			return dbus.Connect(address(userBus), dbus.WithContext(ctx), dbus.WithAuth(asThisUser()))
		}
		direct, err := dbus.Dial(address(privateSocket(runtimeDir)), dbus.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		if err := direct.Auth([]dbus.Auth{asThisUser()}); err != nil {
			return nil, errors.Join(err, direct.Close())
		}
		return direct, nil
	})
	if err != nil {
		return nil, fmt.Errorf("connect to systemd: %w", err)
	}
	return conn, nil
}

func address(socket string) string { return "unix:path=" + dbus.EscapeBusAddressValue(socket) }
func asThisUser() dbus.Auth        { return dbus.AuthExternal(strconv.Itoa(os.Getuid())) }

// runJob queues a job for the unit, and waits for its result.
func runJob(ctx context.Context, queue func(context.Context, string, string, chan<- string) (int, error)) error {
	results := make(chan string, 1)
	if _, err := queue(ctx, unitName, "replace", results); err != nil {
		return err
	}
	select {
	case result := <-results:
		if result != "done" {
			return fmt.Errorf("systemd's job ended as %q", result)
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for systemd: %w", ctx.Err())
	}
}

// unitPath returns the folders in which the manager looks for units.
func unitPath(b bus) ([]string, error) {
	text, err := b.GetManagerProperty("UnitPath")
	if err != nil {
		return nil, err
	}
	variant, err := dbus.ParseVariant(text, dbus.SignatureOf([]string{}))
	if err != nil {
		return nil, err
	}
	var dirs []string
	err = variant.Store(&dirs)
	return dirs, err
}

// property returns the zero value for a property that is absent.
func property[T any](properties map[string]any, name string) T {
	value, _ := properties[name].(T)
	return value
}
