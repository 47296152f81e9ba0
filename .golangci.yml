version: "2"

run:
  build-tags: [testhooks]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        # Output to a terminal or a pipe: there is nobody left to tell.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A deferred Close here is of something that was only read.
      - linters: [errcheck]
        source: '^\s*defer \S+\.Close\(\)$'

formatters:
  enable: [gofumpt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
