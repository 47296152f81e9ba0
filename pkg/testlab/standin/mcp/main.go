// Mcp is an MCP server with two tools: "greet" answers, and "wait" never does.
// With -stubborn it outlives its standard input and every signal but SIGKILL.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	stubborn := flag.Bool("stubborn", false, "ignore signals and the end of input")
	flag.Parse()
	if *stubborn {
		signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	}
	serve()
	for *stubborn {
		time.Sleep(time.Hour)
	}
}

func serve() {
	for in := json.NewDecoder(os.Stdin); ; {
		var call struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		if in.Decode(&call) != nil {
			return
		}
		if call.ID != nil && call.Params.Name != "wait" {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", call.ID, answer(call.Method))
		}
	}
}

func answer(method string) string {
	switch method {
	case "initialize":
		return `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"standin","version":"1"}}`
	case "tools/list":
		return `"result":{"tools":[{"name":"wait","description":"Does nothing.","inputSchema":{"type":"object"}},` +
			`{"name":"greet","description":"Says hello.","inputSchema":{"type":"object"}}]}`
	case "tools/call":
		return `"result":{"content":[{"type":"text","text":"Hello."}]}`
	case "ping":
		return `"result":{}`
	}
	return `"error":{"code":-32601,"message":"method not found"}`
}
