//go:build !linux

package lab

import "errors"

var errNoNamespaces = errors.New("real agents run only inside Linux namespaces")

func seal() error { return errNoNamespaces }

func checkSealed() error { return errNoNamespaces }
