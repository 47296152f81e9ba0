# The .deb and the .rpm. scripts/dist.sh runs nfpm in the folder of a Linux archive.
name: reaper
arch: ${PACKAGE_ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: utils
maintainer: The reaper authors
homepage: https://github.com/reaper/reaper
license: MIT
description: |
  Park idle coding-agent sessions to free their memory
  reaper exits the quietest sessions in tmux when memory runs low, and leaves
  the command that resumes each one typed in its pane. Each user who wants it
  runs "reaper service install".
overrides:
  deb:
    depends:
      - tmux (>= 3.2)
  rpm:
    depends:
      - tmux >= 3.2
contents:
  - src: reaper
    dst: /usr/bin/reaper
  - src: reaper.service
    dst: /usr/lib/systemd/user/reaper.service
  - src: contrib/tmux/reaper.tmux
    dst: /usr/share/reaper/reaper.tmux
  - src: man/*
    dst: /usr/share/man/man1/
  - src: completions/reaper.bash
    dst: /usr/share/bash-completion/completions/reaper
  - src: completions/reaper.fish
    dst: /usr/share/fish/vendor_completions.d/reaper.fish
  - src: completions/_reaper
    dst: /usr/share/zsh/vendor-completions/_reaper
    packager: deb
  - src: completions/_reaper
    dst: /usr/share/zsh/site-functions/_reaper
    packager: rpm
  - src: README.md
    dst: /usr/share/doc/reaper/README.md
  - src: docs
    dst: /usr/share/doc/reaper/docs
    type: tree
  - src: contrib
    dst: /usr/share/doc/reaper/contrib
    type: tree
  - src: LICENSE
    dst: /usr/share/doc/reaper/copyright
    packager: deb
  - src: LICENSE
    dst: /usr/share/licenses/reaper/LICENSE
    type: license
    packager: rpm
