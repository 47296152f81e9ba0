package proctree

import (
	"slices"

	"github.com/shirou/gopsutil/v3/net"
)

func readListens(pid int) (bool, error) {
	sockets, err := net.ConnectionsPid("tcp", int32(pid))
	return slices.ContainsFunc(sockets, func(s net.ConnectionStat) bool { return s.Status == "LISTEN" }), err
}
