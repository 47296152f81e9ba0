VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# The real agents, as npm names them.
AGENTS := @anthropic-ai/claude-code@2.1.328 @playwright/mcp@0.0.83 @openai/codex@0.169.0 opencode-ai@1.18.33
GOLANGCI_LINT_VERSION := 2.15.0

# What is downloaded is kept outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/reaper-dev
# More flags for go test, such as TESTFLAGS='-run Budget -v'.
TESTFLAGS ?=
GO_TEST = scripts/clean-env.sh go test -tags testhooks $(if $(filter 1,$(RACE)),-race)

.DEFAULT_GOAL := build
.PHONY: build test test-agents demo lint help

build: ## Build bin/reaper
	CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)" -o bin/reaper ./cmd/reaper

test: ## Test with real tmux and shells and a stand-in agent; RACE=1 adds the race detector
	@scripts/need.sh tmux zsh fish dash git
	$(GO_TEST) $(TESTFLAGS) ./...

# The modules are fetched first: there is no network where these tests build reaper.
test-agents: ## Run the scenarios with the real agents, from npm (Linux)
	@scripts/need.sh tmux zsh fish dash git npm unshare
	@scripts/install-agents.sh "$(CACHE)/agents" $(AGENTS)
	go mod download
	REAPER_LAB_AGENTS="$(CACHE)/agents/node_modules" $(GO_TEST) -count=1 -timeout 30m $(TESTFLAGS) ./pkg/testlab/scenario/...

demo: ## Watch reaper park stand-in sessions, in a sealed tmux server
	@scripts/need.sh tmux git
	@scripts/clean-env.sh go run ./pkg/testlab/demo

lint: ## Run golangci-lint, go vet for Linux and macOS, and shellcheck
	@scripts/need.sh git shellcheck
	scripts/lint.sh $(GOLANGCI_LINT_VERSION) "$(CACHE)"

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-14s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include scripts/dist.mk
