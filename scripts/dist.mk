# Installing and packaging. The Makefile supplies VERSION and the build target.

PREFIX ?= $(HOME)/.local
# Flags for "reaper service install", such as --dry-run or --linger.
SERVICE_FLAGS ?=
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: install uninstall dist

install: build ## Install under PREFIX and start the service
	@scripts/dist-install.sh install "$(PREFIX)" $(SERVICE_FLAGS)

uninstall: ## Remove the service and the program; parked sessions stay resumable
	@scripts/dist-install.sh uninstall "$(PREFIX)"

dist: build ## Build archives, packages and checksums in dist/
	scripts/dist.sh "$(VERSION)" $(PLATFORMS)
