version: "2"

run:
  # The oldest that must build it. The default is go.mod's toolchain.
  go: "1.26"
  build-tags: [testhooks]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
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
    # The layers of docs/architecture.md. Each rule names a row, and all who may import it.
    depguard:
      rules:
        daemon:
          files: ["**/reaper/internal/**", "!**/internal/sim/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/daemon
            - pkg: github.com/reaper/reaper/reaper/internal/report
        resume:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/resume
            - pkg: github.com/reaper/reaper/reaper/internal/shelve
        reconcile:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report,resume,shelve}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/reconcile
            - pkg: github.com/reaper/reaper/reaper/internal/orphans
        park:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report,resume,shelve,reconcile,orphans}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/park
            - pkg: github.com/reaper/reaper/reaper/internal/brake
        prompt:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report,resume,shelve,reconcile,orphans,park,brake}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/prompt
            - pkg: github.com/reaper/reaper/reaper/internal/cards
        survey:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report,resume,shelve,reconcile,orphans,park,brake,prompt,cards}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/survey
        policy:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report,resume,shelve,reconcile,orphans,park,brake,prompt,cards,survey}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/policy
        world:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report,resume,shelve,reconcile,orphans,park,brake,prompt,cards,survey,policy}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/world
        model:
          files: ["**/reaper/internal/**", "!**/internal/{sim,daemon,report,resume,shelve,reconcile,orphans,park,brake,prompt,cards,survey,policy,world}/*"]
          deny:
            - pkg: github.com/reaper/reaper/reaper/internal/model
        core:
          files: ["**/pkg/**", "**/pressure/*", "**/tmuxctl/*", "!**/pkg/testlab/**"]
          deny:
            - pkg: github.com/reaper/reaper/reaper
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
