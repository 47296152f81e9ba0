// Hook is the program that a lab names in $REAPER_HOOK. It tells the lab which
// step reaper has reached, and holds reaper there until the lab hangs up.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: hook STEP PANE")
	}
	conn, err := net.Dial("unix", filepath.Join(os.Getenv("REAPER_LAB"), "hook.sock"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintf(conn, "%q %q %d\n", os.Args[1], os.Args[2], os.Getppid())
	if _, err := io.Copy(io.Discard, conn); err != nil {
		log.Fatal(err)
	}
}
