VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# The real agents, as npm names them.
AGENTS := @anthropic-ai/claude-code@2.1.358 @playwright/mcp@0.0.86 @openai/codex@0.177.3 opencode-ai@1.19.5
GOLANGCI_LINT_VERSION := 2.15.0

# What is downloaded is kept outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/reaper-dev
AGENTS_DIR = $(CACHE)/agents
# More flags for go test, such as TESTFLAGS='-run Budget -v'.
TESTFLAGS ?=
# With these as the binary has them, the build, the tests and the linter share what Go has compiled.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath $(filter-out -trimpath,$(shell go env GOFLAGS))
GO_TEST = $(if $(filter 1,$(RACE)),CGO_ENABLED=1) scripts/clean-env.sh go test -tags testhooks $(if $(filter 1,$(RACE)),-race)
# A scenario with stand-ins mostly waits.
STANDIN = -parallel 12 -timeout 30m
REAL = REAPER_LAB_AGENTS="$(AGENTS_DIR)/node_modules"

.DEFAULT_GOAL := build
.PHONY: build test test-agents test-latest test-tmux test-api test-monitoring test-install test-vm sim soak bench bench-vm demo picture lint help

build: ## Build bin/reaper
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/reaper ./cmd/reaper

test: ## Test with real tmux and shells and a stand-in agent; RACE=1 adds the race detector
	@scripts/need.sh tmux zsh fish dash git
	$(GO_TEST) $(STANDIN) $(TESTFLAGS) ./...

# The modules are fetched first: there is no network where these tests build reaper.
.PHONY: agents
agents:
	@scripts/need.sh tmux zsh fish dash git npm unshare direnv
	@scripts/install-agents.sh "$(AGENTS_DIR)" $(AGENTS)
	@go mod download

test-agents: agents ## Run the scenarios with the real agents, from npm (Linux)
	$(REAL) $(GO_TEST) -count=1 -parallel 4 -timeout 70m $(TESTFLAGS) ./pkg/testlab/scenario/...

# The same packages, each at its newest version. The tests named TestRealTablesKnow… list what they have added.
test-latest: ## Run the scenarios with the newest agents, and list what reaper's tables lack (Linux)
	@scripts/need.sh npm
	@set -e; newest=; for pinned in $(AGENTS); do \
		newest="$$newest $${pinned%@*}@$$(npm view "$${pinned%@*}" version)"; \
	done; echo "Testing with$$newest"; \
	$(MAKE) test-agents AGENTS="$$newest" AGENTS_DIR="$(CACHE)/latest"

test-tmux: ## Run the tmux tests again with the newest tmux on conda-forge (needs micromamba)
	@scripts/need.sh zsh fish dash git
	@[ -x "$(CACHE)/tmux/bin/tmux" ] || micromamba create -q -y -p "$(CACHE)/tmux" -c conda-forge tmux
	REAPER_LAB_TMUX="$(CACHE)/tmux/bin/tmux" $(GO_TEST) $(STANDIN) -count=1 $(TESTFLAGS) ./tmuxctl ./pkg/testlab/scenario/...

test-api: ## Check the exported Go names against each release; RELEASE=name records a new one
	@scripts/test-api.sh "$(CACHE)" $(RELEASE)

test-monitoring: ## Check the metrics, alerts and dashboard with a real Prometheus
	@scripts/need.sh tmux git
	@scripts/unpack-prometheus.sh "$(CACHE)/prometheus"
	PATH="$(CACHE)/prometheus/usr/bin:$$PATH" scripts/clean-env.sh go test -tags testhooks,monitoring -count=1 $(TESTFLAGS) ./pkg/metrics ./pkg/testlab/monitoring

test-install: agents ## Park a real session with reaper from the .deb, and from a fresh clone
	$(REAL) scripts/test-install.sh

test-vm: agents ## Test caps and the systemd service in a QEMU guest (needs root)
	$(REAL) CACHE="$(CACHE)" scripts/vm/test.sh

sim: ## Make 100,000 park attempts under faults in the simulator; SEED=n replays one run
	@scripts/clean-env.sh go test ./reaper/internal/sim -run 'TestStorms$$' -count=1 -v -timeout 30m -args $(if $(SEED),-seed $(SEED),-attempts 100000)

soak: ## Make 1,000 park attempts amid random typing, work and crashes
	@scripts/need.sh tmux zsh fish dash git
	@scripts/clean-env.sh go run ./pkg/testlab/soak

bench: agents ## Measure reaper against its targets
	@$(REAL) scripts/clean-env.sh go run ./pkg/testlab/bench $(BENCHFLAGS)

bench-vm: agents ## Set reaper against the kernel, earlyoom and systemd-oomd in a QEMU guest (needs root); takes CELLS and RUNS
	$(REAL) CACHE="$(CACHE)" scripts/vm/contest.sh

picture: ## Draw the README's picture of the picker again
	@scripts/need.sh tmux git
	@scripts/clean-env.sh go run ./pkg/testlab/picture docs/picker.svg

demo: ## Watch reaper park stand-in sessions, in a sealed tmux server
	@scripts/need.sh tmux git
	@scripts/clean-env.sh go run ./pkg/testlab/demo

lint: ## Run golangci-lint, go vet for Linux and macOS, and shellcheck
	@scripts/need.sh git shellcheck
	scripts/lint.sh $(GOLANGCI_LINT_VERSION) "$(CACHE)"

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-17s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include scripts/dist.mk
