name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install tmux and the shells
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y tmux zsh fish dash
      - name: Install tmux and the shells
        if: runner.os == 'macOS'
        run: brew install tmux fish
      - run: make build && bin/reaper doctor --self-test
      - run: make test
